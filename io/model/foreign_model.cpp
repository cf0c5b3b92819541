// Models from other programs, as far as a comparison needs them.

#include <fmt/format.h>

#include <cmath>

#include "core/base/arithmetic.hpp"
#include "gpupca/io/compare.hpp"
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

Model foreign_model(const NpzReader& archive, const Context& context) {
  ModelParts parts;
  parts.mean = flattened(archive.read("mean"));
  StoredArray stored = archive.read("components");
  if (stored.shape.size() == 1) stored.shape.insert(stored.shape.begin(), 1);
  const Data components = matrix_of(stored);
  const bool in_columns = components.view.cols != std::ssize(parts.mean) &&
                          components.view.rows == std::ssize(parts.mean);
  parts.components = unit_rows(in_columns ? components.view.transposed() : components.view);
  if (archive.contains("explained_variance"))
    parts.explained_variance = flattened(archive.read("explained_variance"));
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
  const std::optional<Model> foreign = reading(path, [&]() -> std::optional<Model> {
    const Bytes file = read_file(path);
    if (!is_zip(file.view)) throw FileError("it is not a .npz archive");
    const NpzReader archive(file.view);
    if (archive.contains("format_version") && archive.contains("report")) return std::nullopt;
    return foreign_model(archive, context);
  });
  return foreign ? SavedModel{*foreign} : load_model(path, context);
}

}  // namespace gpupca::io
