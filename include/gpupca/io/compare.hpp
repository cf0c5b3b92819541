#pragma once

#include "gpupca/comparison.hpp"
#include "gpupca/io/model_file.hpp"

namespace gpupca::io {

/// A model file, or any .npz with `mean`, `components` (a row or a column each) and perhaps
/// `explained_variance`, or a MAT-file with `mu`, `coeff` and perhaps `latent` and `sigma`. What
/// such a file lacks is 0 in the model.
GPUPCA_API SavedModel load_model_to_compare(const std::filesystem::path& path,
                                            const Context& context = {});

using gpupca::Comparison;

/// gpupca::compare, once b's features are in a's order, by their names or their pixels. `data`, if
/// not empty, has a's features.
GPUPCA_API Comparison compare(const Context& context, const SavedModel& a, const SavedModel& b,
                              MatrixView data = {});

}  // namespace gpupca::io
