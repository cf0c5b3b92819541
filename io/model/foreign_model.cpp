// Models from other programs, as far as a comparison needs them.

#include <fmt/format.h>

#include <cmath>

#include "core/base/arithmetic.hpp"
#include "gpupca/io/compare.hpp"
#include "io/array/mat.hpp"
#include "io/array/npz.hpp"
#include "io/base/files.hpp"

namespace gpupca::io {
namespace {

std::vector<double> flattened(StoredArray array) {
  if (array.shape.size() < 2 || array.shape[0] != 1)
    array.shape.insert(array.shape.begin(), 2 - std::min<std::size_t>(1, array.shape.size()), 1);
  const Matrix row(matrix_of(array).view, ElementType::float64);
  return {row.values<double>().begin(), row.values<double>().end()};
}

/// Some programs scale each component by its deviation.
Matrix unit_rows(MatrixView vectors) {
  Matrix rows(vectors, ElementType::float64);
  for (Index i = 0; i < rows.rows(); ++i) {
    const std::span row(rows.mutable_view().at<double>(i), rows.cols());
    double squares = 0;
    for (const double entry : row) squares += squared(entry);
    if (!(squares > 0 && std::isfinite(squares)))
      throw FileError(fmt::format("component {} is zero or not finite", i + 1));
    for (double& entry : row) entry /= std::sqrt(squares);
  }
  return rows;
}

/// What a program calls the parts of its model.
struct Vocabulary {
  const char* mean;
  const char* components;
  const char* variances;
  const char* scale;
  Axis square_axis;  ///< where a square matrix has its components
};

constexpr Vocabulary kNumpy{"mean", "components", "explained_variance", "scale", Axis::rows};
constexpr Vocabulary kMatlab{"mu", "coeff", "latent", "sigma", Axis::columns};

Model foreign_model(const std::vector<Variable>& variables, const Vocabulary& names,
                    const Context& context) {
  const auto has = [&](const char* name) { return find_variable(variables, name) != nullptr; };
  const auto read = [&](const char* name) {
    const Variable* variable = find_variable(variables, name);
    if (variable == nullptr || !variable->obstacle.empty())
      throw FileError(fmt::format("it has no array '{}' of real numbers", name));
    return variable->read();
  };
  ModelParts parts;
  parts.mean = flattened(read(names.mean));
  const Index p = std::ssize(parts.mean);
  StoredArray stored = read(names.components);
  if (stored.shape.size() == 1) stored.shape.insert(stored.shape.begin(), 1);
  const Data components = matrix_of(stored);
  const bool in_columns = components.view.rows == p &&
                          (components.view.cols != p || names.square_axis == Axis::columns);
  parts.components = unit_rows(in_columns ? components.view.transposed() : components.view);
  if (has(names.variances)) parts.explained_variance = flattened(read(names.variances));
  if (has(names.scale)) parts.scale = flattened(read(names.scale));
  const Index k = parts.components.rows();
  // MATLAB's `latent` has them all, however few components are kept.
  if (parts.explained_variance.empty() || std::ssize(parts.explained_variance) > k)
    parts.explained_variance.resize(k);
  parts.singular_values.resize(k);
  parts.explained_variance_ratio.resize(k);
  parts.mean_remainder.resize(parts.mean.size());
  parts.n_samples = 2;
  return Model(std::move(parts), context);
}

}  // namespace

SavedModel load_model_to_compare(const std::filesystem::path& path, const Context& context) {
  return reading(path, [&]() -> SavedModel {
    const Bytes file = read_file(path);
    if (is_mat(file.view, extension_of(path))) {
      std::optional<SavedModel> saved;
      visit_mat(path, file.view, [&](const std::vector<Variable>& variables) {
        saved = {foreign_model(variables, kMatlab, context)};
        if (const Variable* archive = find_variable(variables, kModelVariable)) {
          const SavedModel ours = model_from_bytes(archive->read().bytes.view, context);
          if (ours.model.n_features() == saved->model.n_features()) saved->schema = ours.schema;
        }
      });
      return std::move(*saved);
    }
    if (!is_zip(file.view)) throw FileError("it is not a .npz archive or a MAT-file");
    const NpzReader archive(file.view);
    if (archive.contains("format_version") && archive.contains("report"))
      return model_from_bytes(file.view, context);
    return {foreign_model(archive.variables(), kNumpy, context)};
  });
}

}  // namespace gpupca::io
