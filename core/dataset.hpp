#pragma once

#include <functional>
#include <vector>

#include "core/job.hpp"

namespace gpupca {

enum class Preparation { none, centre, standardize };

/// How host data reaches a device: in chunks of samples or of features.
struct Arrival {
  bool streams = false;  ///< the chunks are not kept, and the data is sent again in every pass
  bool by_features = false;
  std::function<void(MatrixView chunk)> visit = {};  ///< sees each chunk on the device, once
};

/// The data, and what one pass over it tells.
///
/// The solvers see A = ((X - shift) - rest) / deviation * unit, where `unit` is the power of two
/// that brings the sum of squares near 1, so that no product overflows or underflows.
class Dataset {
 public:
  /// Throws InputError if an entry is not finite, or the variance is outside float64's range.
  Dataset(Job& job, MatrixView data, Preparation preparation, const Arrival& arrival);

  [[nodiscard]] Index samples() const { return raw_.view.rows; }
  [[nodiscard]] Index features() const { return raw_.view.cols; }
  [[nodiscard]] Preparation preparation() const { return preparation_; }
  [[nodiscard]] MatrixView raw() const { return raw_.view; }
  /// The size of the copy on the device, if there is one.
  [[nodiscard]] Index copied_bytes() const { return raw_.copy.bytes(); }
  /// A, for arithmetic of this real type.
  [[nodiscard]] Centred centred(ElementType type);

  /// The mean is shift + rest, for each feature; 0 without centring.
  [[nodiscard]] const std::vector<double>& shift() const { return shift_; }
  [[nodiscard]] const std::vector<double>& rest() const { return rest_; }
  /// Each feature's standard deviation if standardising and it is not constant, else 1.
  [[nodiscard]] const std::vector<double>& deviation() const { return deviation_; }
  /// Each feature's plain sum; exact if the data holds bytes.
  [[nodiscard]] const std::vector<double>& sums() const { return sums_; }
  /// Each feature's sum of squares about its mean, in the data's units.
  [[nodiscard]] const std::vector<double>& squares() const { return squares_; }
  [[nodiscard]] double unit() const { return unit_; }
  /// The sum of A's squared entries, and the largest such sum in one feature.
  [[nodiscard]] double total() const { return total_; }
  [[nodiscard]] double largest_feature() const { return largest_feature_; }

  [[nodiscard]] bool holds_bytes() const { return holds_bytes_; }
  /// Whether a product may come first and the centring after it, at the cost of three bits.
  [[nodiscard]] bool mean_is_small() const { return mean_is_small_; }
  /// Whether float32 can hold the scales.
  [[nodiscard]] bool suits_float32() const { return suits_float32_; }

 private:
  Table scan(MatrixView data, const Arrival& arrival);
  bool take_moments(const Table& sums);
  void require_no_underflow(MatrixView data) const;
  void summarise();

  Job& job_;
  Preparation preparation_;
  Resident raw_;
  std::vector<double> shift_, rest_, deviation_, sums_, squares_;
  double unit_ = 1;
  double total_ = 0;
  double largest_feature_ = 0;
  bool holds_bytes_ = true;
  bool mean_is_small_ = false;
  bool suits_float32_ = true;
  Buffer float_terms_, double_terms_;
};

/// Centred's terms for arithmetic in `type`: the shift is the nearest such number to the mean
/// `high + low`, and the rest is what remains. An empty `scale` means 1.
Table centring_terms(const std::vector<double>& high, const std::vector<double>& low,
                     const std::vector<double>& scale, ElementType type);

/// `value`, rounded to a real type.
inline double rounded_to(ElementType type, double value) {
  return type == ElementType::float32 ? static_cast<float>(value) : value;
}

}  // namespace gpupca
