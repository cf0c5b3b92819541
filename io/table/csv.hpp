#pragma once

#include "io/base/wanted.hpp"

namespace gpupca::io::detail {

/// A table of float64 with a row for each line of samples.
Data parse_csv(std::string_view file, const Wanted& wanted);
/// Names and labels, then the features. With `numbered`, a first column counts the rows from 0.
void save_csv(const std::filesystem::path& path, const Data& data, bool numbered,
              const Context& context);

}  // namespace gpupca::io::detail
