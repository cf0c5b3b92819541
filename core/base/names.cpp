#include <array>

#include "gpupca/context.hpp"
#include "gpupca/options.hpp"

namespace gpupca {

std::string_view name_of(BackendKind backend) {
  if (backend == BackendKind::cpu) return "cpu";
  return backend == BackendKind::cuda ? "cuda" : "auto";
}

std::string_view name_of(Solver solver) {
  return std::array{"auto", "covariance", "gram", "lanczos", "svd", "randomized"}.at(
      static_cast<int>(solver));
}

std::string_view name_of(Whitening whitening) {
  if (whitening == Whitening::pca) return "pca";
  return whitening == Whitening::zca ? "zca" : "none";
}

std::string_view version() { return GPUPCA_VERSION; }

std::string_view name_of(Missing missing) {
  return missing == Missing::error ? "error" : missing == Missing::drop ? "drop" : "impute";
}

}  // namespace gpupca
