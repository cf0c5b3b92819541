#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "gpupca/model.hpp"
#include "gpupca/weights.hpp"

namespace gpupca {

/// Summed-up samples, in a form that holds the accuracy contract.
struct Summary {
  Index n_samples = 0;
  std::vector<double> mean;            ///< p; the mean is the sum of this
  std::vector<double> mean_remainder;  ///< and this
  /// A lower triangle, p x p in float64. For float32 results it is that of the scatter matrix C,
  /// and for float64 results it is L with L L' = C.
  Matrix triangle;
  std::optional<WeightSums> weights = {};  ///< set if any sample had one

  [[nodiscard]] WeightSums weight_sums() const {
    return weights.value_or(WeightSums::of_ones(n_samples));
  }
};

/// All that an accumulator is made of.
struct AccumulatorParts {
  ElementType result_type = ElementType::float32;
  std::shared_ptr<const Summary> summary;  ///< may be null
  MatrixView rows;                         ///< the samples that it does not cover
};

/// PCA of data that goes by once. However it is cut into chunks, finish gives what fit would give
/// for all of it. The first chunk sets the features and the results' type.
///
/// Rows wait until there are 8 p of them, or they fill an eighth of the memory limit and summing
/// them up takes less. A call that throws changes nothing. One thread at a time may change it.
class GPUPCA_API Accumulator {
 public:
  explicit Accumulator(Context context = {});
  /// Throws InputError if the parts do not agree.
  explicit Accumulator(const AccumulatorParts& parts, Context context = {});
  Accumulator(const Accumulator& other);
  Accumulator(Accumulator&& other) noexcept;
  Accumulator& operator=(Accumulator other) noexcept;
  ~Accumulator();

  /// Those with the weight 0 do not count.
  [[nodiscard]] Index n_samples() const;
  [[nodiscard]] Index n_features() const { return parts().rows.cols; }
  /// Their view lasts until the next change.
  [[nodiscard]] AccumulatorParts parts() const;

  /// Any number of rows, of any type.
  void add(MatrixView chunk);
  /// With weights as in FitOptions; rows that are added without have the weight 1. A weighted chunk
  /// is summed up at once, so it should have at least as many rows as features.
  void add(MatrixView chunk, std::span<const double> weights);
  /// Sparse rows are made dense a piece at a time, so this is for a few thousand features at most.
  void add(const SparseView& chunk, std::span<const double> weights = {});
  /// Sums up the waiting rows now, as is worth doing before an accumulator of more samples than
  /// features is sent elsewhere.
  void sum_up();
  /// Takes in the samples of another accumulator with the same features and results' type.
  void merge(const Accumulator& other);
  /// The model of the samples so far; more may follow. The solver must be automatic.
  [[nodiscard]] Model finish(const FitOptions& options = {}) const;
  /// Each feature's variance so far, with divisor n.
  [[nodiscard]] std::vector<double> feature_variances() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gpupca
