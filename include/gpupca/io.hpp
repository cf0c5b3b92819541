#pragma once

/// Data sets, model files and pictures: libgpupca_io. Problems with a file throw FileError. Every
/// file is written whole or not at all.

#include "gpupca/export.hpp"

#ifdef GPUPCA_HAS_CXX20

#include "gpupca/io/compare.hpp"
#include "gpupca/io/data.hpp"
#include "gpupca/io/model_file.hpp"
#include "gpupca/io/pictures.hpp"
#include "gpupca/io/profile_file.hpp"
#include "gpupca/io/tables.hpp"

#endif
