#pragma once

#include "core/pca/request.hpp"
#include "gpupca/model.hpp"

namespace gpupca::detail {

/// The model to start an imputation from if no count of components is given, since all of them
/// would fit any filling. Its report's `gaps.components` is the count that best predicts some cells
/// that were hidden from it.
///
/// `request` asks for all components of `filled`, whose `gaps` hold the columns' `means`. `filled`
/// is restored.
ModelParts cross_validated_start(const Context& context, const Collectives& ranks,
                                 const Request& request, std::span<const double> means,
                                 MatrixView gaps, MutableView filled);

}  // namespace gpupca::detail
