// Image files hold 8-bit or 16-bit pixels. Arrays of images may hold those, or run from 0 to 1, or
// be centered already. Scores across two of these scales would be meaningless.

#include "io/model/pixel_scale.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/arithmetic.hpp"
#include "gpupca/error.hpp"
#include "io/base/derived_data.hpp"

namespace gpupca::io::detail {
namespace {

enum class PixelScale { unit, eight_bits, sixteen_bits, centered };

std::string_view describe(PixelScale scale) {
  return std::array{"run from 0 to 1", "have 8 bits", "have more than 8 bits",
                    "have negative values"}[static_cast<std::size_t>(scale)];
}

/// Resampling in floats overshoots a scale's ends, here by up to a quarter.
PixelScale scale_of(ValueRange values) {
  if (values.min < -0.25 * values.max) return PixelScale::centered;
  if (is_floating_point(values.type) && values.max <= 1.25) return PixelScale::unit;
  return values.max <= 1.25 * 255 ? PixelScale::eight_bits : PixelScale::sixteen_bits;
}

PixelScale scale_of(const Preprocessing& steps) {
  return steps.bits == 16 ? PixelScale::sixteen_bits : PixelScale::eight_bits;
}

/// Of a model that has no record of its data: whether that can have been within 0 and 1. Such a
/// feature with the mean m has a variance of at most m (1 - m), times n / (n - 1).
bool fits_the_unit_range(const Model& model) {
  const ModelParts& parts = model.parts();
  double bound = 0;
  for (const double mean : parts.mean) {
    if (mean < 0 || mean > 1) return false;
    bound += mean * (1 - mean);
  }
  double variance = 0;
  for (const double value : parts.scale) variance += value == 1 ? 0 : squared(value);
  if (parts.scale.empty() && model.n_components() > 0) {
    const double fraction = parts.explained_variance_ratio[0];
    variance = parts.explained_variance[0] / (fraction > 0 ? fraction : 1);
  }
  return *std::max_element(parts.mean.begin(), parts.mean.end()) > 0.01 &&
         variance <= 1.01 * bound * to_double(parts.n_samples) / to_double(parts.n_samples - 1);
}

std::optional<PixelScale> scale_of(const SavedModel& saved) {
  if (saved.schema.preprocessing) return scale_of(*saved.schema.preprocessing);
  if (!saved.schema.values)
    return fits_the_unit_range(saved.model) ? std::optional(PixelScale::unit) : std::nullopt;
  ValueRange values = *saved.schema.values;
  values.max = std::max(values.max, std::ranges::max(saved.model.mean()));  // it saw every row
  return scale_of(values);
}

void scale_to_unit_range(Data& data) {
  const float white = data.view.type == ElementType::uint8 ? 255 : 65535;
  data = with_mapped_rows(data, ElementType::float32, data.view.cols,
                          [white](MatrixView in, MutableView out) {
                            const Matrix pixels(in, ElementType::float32);
                            const auto values = pixels.values<float>();
                            std::transform(values.begin(), values.end(), out.at<float>(),
                                           [&](float value) { return value / white; });
                          });
  data.notes.emplace_back("the pixels are scaled to run from 0 to 1, as the model's did");
}

/// Whether an array is plainly not on the model's scale. Dark images prove nothing, and
/// reconstructions overshoot.
bool is_off_scale(ValueRange values, PixelScale expected) {
  if (expected == PixelScale::unit) return values.max > 16;
  return expected != PixelScale::centered && is_floating_point(values.type) && values.max > 0 &&
         values.max <= 1.25;
}

}  // namespace

void match_pixel_scale(const SavedModel& saved, Data& data) {
  if (!data.schema.image) return;
  const std::optional<PixelScale> expected = scale_of(saved);
  if (!expected) return;
  const std::optional<Preprocessing>& files = data.schema.preprocessing;
  if (files && expected == PixelScale::unit) return scale_to_unit_range(data);
  const PixelScale found = files ? scale_of(*files) : scale_of(*data.schema.values);
  // 16-bit files may be dark, like the array that the model saw.
  const bool is_dark = found == PixelScale::sixteen_bits && expected == PixelScale::eight_bits &&
                       saved.schema.values && saved.schema.values->type == ElementType::uint16;
  if (files ? found == expected || is_dark : !is_off_scale(*data.schema.values, *expected)) return;
  throw InputError(
      fmt::format("the model was fitted to pixels that {}, but these {}; save them as an array on "
                  "the model's scale",
                  describe(*expected), describe(found)));
}

}  // namespace gpupca::io::detail
