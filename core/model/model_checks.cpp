#include "core/model/model_checks.hpp"

#include <cmath>

#include "core/backend/backend.hpp"
#include "core/base/text.hpp"

namespace gpupca::detail {
namespace {

void require_vector(const std::vector<double>& values, Index size, std::string_view name,
                    double least = -HUGE_VAL) {
  if (std::ssize(values) != size) {
    throw InputError(text("the model's ", name, " has ", values.size(), " entries, not ", size));
  }
  for (const double value : values) {
    if (!std::isfinite(value) || value < least) {
      throw InputError(text("the model's ", name, " cannot hold ", value));
    }
  }
}

template <class T>
bool holds_unit_entries(std::span<const T> entries) {
  int others = 0;
  const T* data = entries.data();
#pragma omp simd reduction(| : others)
  for (std::size_t i = 0; i < entries.size(); ++i) {
    others |= static_cast<int>(!(std::abs(data[i]) < T{2}));
  }
  return others == 0;
}

}  // namespace

ModelParts checked_model(ModelParts parts) {
  const Matrix& components = parts.components;
  const Index k = components.rows();
  const Index p = components.cols();
  if (components.type() != ElementType::float32 && components.type() != ElementType::float64) {
    throw InputError("the model's components must be float32 or float64");
  }
  if (p == 0 || k > p)
    throw InputError(text("a model cannot have ", k, " components of length ", p));
  if (!with_real_type(components.type(),
                      [&]<class T>(T) { return holds_unit_entries(components.values<T>()); })) {
    throw InputError("the model's components are not unit vectors");
  }
  if (parts.n_samples < 2) throw InputError("a model comes from at least 2 samples");
  require_vector(parts.mean, p, "mean");
  require_vector(parts.mean_remainder, p, "mean_remainder");
  if (!parts.scale.empty()) require_vector(parts.scale, p, "scale", 1e-300);
  require_vector(parts.singular_values, k, "singular_values", 0);
  require_vector(parts.explained_variance, k, "explained_variance", 0);
  require_vector(parts.explained_variance_ratio, k, "explained_variance_ratio", 0);
  require_vector({parts.noise_variance}, 1, "noise_variance", 0);
  if (!parts.feature_variance.empty())
    require_vector(parts.feature_variance, p, "feature_variance", 0);
  if (const auto& spectrum = parts.residual_spectrum)
    require_vector({spectrum->squares, spectrum->cubes}, 2, "residual_spectrum", 1e-100);
  return parts;
}

}  // namespace gpupca::detail
