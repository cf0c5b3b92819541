#pragma once

#include "core/base/detail.hpp"
#include "gpupca/io/data.hpp"

namespace gpupca::io::detail {

/// What a reader is asked for: the user's options, and what a model expects, if there is one.
struct Wanted {
  LoadOptions options;
  ContextOptions context = {};
  Index features = 0;  ///< the model's; 0 without one
  Schema schema = {};  ///< the model's
};

Data load_wanted(const std::filesystem::path& path, const Wanted& wanted);

}  // namespace gpupca::io::detail
