#pragma once

#include <functional>
#include <vector>

#include "core/data/samples.hpp"
#include "gpupca/accumulator.hpp"

namespace gpupca::detail {

enum class Preparation { none, center, standardize };

/// What a Dataset's rows are: the samples, or what an accumulator has left of them. The rows of a
/// factor have the samples' scatter matrix, so every solver takes them in their place.
enum class Form { samples, factor, scatter };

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
  Dataset(Workspace& ws, const Samples& data, Preparation preparation, const Arrival& arrival);
  Dataset(Workspace& ws, const Summary& summary, Form form, Preparation preparation);

  [[nodiscard]] Index samples() const { return samples_; }
  [[nodiscard]] Index features() const { return raw_.cols(); }
  [[nodiscard]] Preparation preparation() const { return preparation_; }
  [[nodiscard]] Form form() const { return form_; }
  [[nodiscard]] const Samples& raw() const { return raw_; }
  /// The size of the copy on the device, if there is one.
  [[nodiscard]] Index copied_bytes() const { return copy_.copy.bytes(); }
  /// A, or A' if `turned`, for arithmetic of this real type.
  [[nodiscard]] Side centered(ElementType type, bool transposed = false);

  /// The mean is shift + rest, for each feature; 0 without centering.
  [[nodiscard]] const std::vector<double>& shift() const { return shift_; }
  [[nodiscard]] const std::vector<double>& rest() const { return rest_; }
  /// Each feature's standard deviation if standardizing and it is not constant, else 1.
  [[nodiscard]] const std::vector<double>& deviation() const { return deviation_; }
  /// What each centered feature is multiplied by: unit / deviation, or 0 for a feature that is
  /// standardized and varies only by rounding.
  [[nodiscard]] const std::vector<double>& factors() const { return factors_; }
  /// Each feature's plain sum; exact if the data holds bytes.
  [[nodiscard]] const std::vector<double>& sums() const { return sums_; }
  /// Each feature's sum of squares about its mean, in the data's units.
  [[nodiscard]] const std::vector<double>& squares() const { return squares_; }
  [[nodiscard]] double unit() const { return unit_; }
  /// The sum of A's squared entries, and the largest such sum in one feature.
  [[nodiscard]] double total() const { return total_; }
  [[nodiscard]] double largest_feature() const { return largest_feature_; }

  [[nodiscard]] bool holds_bytes() const { return holds_bytes_; }
  /// Whether a product may come first and the centering after it, at the cost of three bits.
  [[nodiscard]] bool mean_is_small() const { return mean_is_small_; }
  /// Whether float32 can hold the scales.
  [[nodiscard]] bool suits_float32() const { return suits_float32_; }

 private:
  Table scan(const Samples& data, const Arrival& arrival);
  bool take_moments(const Table& sums);
  void require_no_underflow(const std::vector<double>& origin) const;
  [[nodiscard]] bool varies_only_by_rounding(Index feature) const;
  void summarize(const std::vector<double>& origin);

  Workspace& ws_;
  Preparation preparation_;
  Form form_ = Form::samples;
  Index samples_;
  Resident copy_;
  Samples raw_;
  std::vector<double> shift_, rest_, deviation_, factors_, sums_, squares_;
  double unit_ = 1;
  double total_ = 0;
  double largest_feature_ = 0;
  bool holds_bytes_ = true;
  bool mean_is_small_ = false;
  bool suits_float32_ = true;
  Buffer float_terms_, double_terms_;
};

/// Centered's terms for arithmetic in `type`: the shift is the nearest such number to the mean
/// `high + low`, and the rest is what remains. An empty `scale` means 1.
Table centering_terms(const std::vector<double>& high, const std::vector<double>& low,
                      const std::vector<double>& scale, ElementType type);

/// Each feature's sum of squares about its mean.
std::vector<double> squares_of(const Summary& summary, Form form);

/// The power of two that brings a sum of squares near 1.
double unit_for(double squares);

/// `value`, rounded to a real type.
inline double rounded_to(ElementType type, double value) {
  return type == ElementType::float32 ? static_cast<float>(value) : value;
}

}  // namespace gpupca::detail
