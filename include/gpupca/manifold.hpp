#pragma once

/// Nearest neighbors, intrinsic dimension and locally linear embedding. Distances are Euclidean.

#include <memory>
#include <vector>

#include "gpupca/matrix.hpp"
#include "gpupca/report.hpp"

namespace gpupca {

/// `count` for each sample, one sample after another: nearest first, and ties by index.
struct Neighbors {
  Index count = 0;
  std::vector<Index> indices;
  std::vector<double> distances;
};

/// Each sample's nearest other samples. The search is exact.
GPUPCA_API Neighbors nearest_neighbors(const Context& context, MatrixView data, Index count);
/// Each query's nearest samples of `data`.
GPUPCA_API Neighbors nearest_neighbors(const Context& context, MatrixView data, MatrixView queries,
                                       Index count);

struct DimensionOptions {
  Index least_neighbors = 6;
  Index most_neighbors = 12;
};

/// Levina and Bickel's estimate, from the distinct samples.
GPUPCA_API double intrinsic_dimension(const Context& context, MatrixView data,
                                      const DimensionOptions& options = {});

struct LleOptions {
  Components components = 2;  ///< a count, or Components::intrinsic()
  Index neighbors = 12;
  /// The fraction of a local Gram matrix's trace that is added to its diagonal.
  double regularization = 1e-3;
  std::uint64_t seed = 0;
};

/// All that an embedding is made of, for m distinct samples of p features in k dimensions.
struct EmbeddingParts {
  Matrix samples;              ///< m x p
  Matrix coordinates;          ///< m x k in float64: orthonormal columns that sum to 0
  std::vector<Index> rows;     ///< for each row of the data, which of the samples it equals
  std::vector<double> values;  ///< k, ascending: the eigenvalues of (I - W)' (I - W)
  Index neighbors = 0;
  double regularization = 0;
  /// Its max_residual is the largest |M v - value v|, as a fraction of M's largest diagonal entry.
  Report report;
};

namespace detail {
struct Points;
}

/// A locally linear embedding. It never changes, and copies are cheap.
class GPUPCA_API Embedding {
 public:
  /// Throws InputError if the parts do not agree.
  explicit Embedding(EmbeddingParts parts, const Context& context = {});

  /// The same embedding, running in `context`, callback included.
  [[nodiscard]] Embedding on(Context context) const;

  /// A row for each of the data's, in float64. Equal samples have equal coordinates.
  [[nodiscard]] Matrix coordinates() const;
  /// The sum of the eigenvalues.
  [[nodiscard]] double reconstruction_error() const;
  [[nodiscard]] const EmbeddingParts& parts() const { return *parts_; }

  /// Places each new sample among its neighbors, with the weights that rebuild it from them.
  [[nodiscard]] Matrix transform(MatrixView data) const;

 private:
  std::shared_ptr<const EmbeddingParts> parts_;
  Context context_;
  std::shared_ptr<const detail::Points> samples_;  // the parts' own, checked and measured once
};

/// Roweis and Saul's method. Throws InputError if the neighbor graph is in several pieces.
GPUPCA_API Embedding locally_linear_embedding(const Context& context, MatrixView data,
                                              const LleOptions& options = {});

}  // namespace gpupca
