#pragma once

#include "gpupca/export.hpp"

#ifdef GPUPCA_HAS_CXX20

#include "gpupca/accumulator.hpp"
#include "gpupca/ceilings.hpp"
#include "gpupca/comparison.hpp"
#include "gpupca/context.hpp"
#include "gpupca/error.hpp"
#include "gpupca/fit.hpp"
#include "gpupca/gallery.hpp"
#include "gpupca/loadings.hpp"
#include "gpupca/manifold.hpp"
#include "gpupca/matrix.hpp"
#include "gpupca/model.hpp"
#include "gpupca/options.hpp"
#include "gpupca/outliers.hpp"
#include "gpupca/report.hpp"
#include "gpupca/row_source.hpp"
#include "gpupca/sparse.hpp"

#endif
