#pragma once

#include "gpupca/io/model_file.hpp"
#include "io/model/npz_values.hpp"

/// A model as the arrays of its .npz archive.
namespace gpupca::io::detail {

/// The variable of a MAT-file that holds the archive's bytes.
inline constexpr const char* kModelVariable = "gpupca_model";

/// They point into the model.
Entries entries_of(const SavedModel& saved);
SavedModel read_model(std::string_view archive, const Context& context);

}  // namespace gpupca::io::detail
