#pragma once

/// How well samples fit a model. docs/tables.md has the formulas.

#include <span>
#include <vector>

#include "gpupca/model.hpp"

namespace gpupca {

/// The model with its ResidualSpectrum, measured on some rows of the data that it was fitted to.
/// `weights` are those of the fit.
GPUPCA_API Model calibrated(const Model& model, const RowSource& data,
                            std::span<const double> weights = {});

/// A new sample from a normal distribution like the model's exceeds each with probability alpha.
struct ControlLimits {
  double t2 = 0;
  double q = 0;
};

/// Without a ResidualSpectrum, the limit of Q is the highest that the model's variances allow.
GPUPCA_API ControlLimits control_limits(const Model& model, double alpha = 0.05);

/// Hotelling's T2 and the squared residual Q of each sample.
struct Outliers {
  ControlLimits limits;
  std::vector<double> t2 = {};
  std::vector<double> q = {};

  [[nodiscard]] bool is_outlier(Index row) const {
    return t2[row] > limits.t2 || q[row] > limits.q;
  }
  [[nodiscard]] GPUPCA_API Index count() const;
  /// Up to `most` outliers, by how many times a limit they reach, highest first.
  [[nodiscard]] GPUPCA_API std::vector<Index> worst(Index most) const;
};

/// Components without variance are left out, so Q shows a sample that strays along one.
GPUPCA_API Outliers find_outliers(const Model& model, const RowSource& data, double alpha = 0.05);

/// For each sample, the `count` features that add most to one statistic, largest first.
struct Drivers {
  Index count = 0;
  std::vector<Index> features = {};    ///< one sample after another
  std::vector<double> fractions = {};  ///< of the statistic; 0 if that is 0
};

/// A feature's part of T2 is its squared entry in the ZCA-whitened sample.
GPUPCA_API Drivers t2_drivers(const Model& model, const RowSource& data, Index count = 3);
/// A feature's part of Q is its squared residual.
GPUPCA_API Drivers q_drivers(const Model& model, const RowSource& data, Index count = 3);

/// Adds up how far reconstructions are from their data, in the data's units.
class GPUPCA_API ReconstructionError {
 public:
  /// Both are in host memory, and have the same shape.
  void add(MatrixView data, MatrixView rebuilt);
  /// |data - rebuilt| / |data|, in the Frobenius norm.
  [[nodiscard]] double relative() const;
  [[nodiscard]] double root_mean_square() const;

 private:
  double lost_ = 0;
  double total_ = 0;
  Index cells_ = 0;
};

}  // namespace gpupca
