#include "viz/palette.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>

#include "io/base/utf8.hpp"

namespace gpupca::io::detail {
namespace {

constexpr Color kOthersGray = {190, 190, 190};

/// A regular polygon, or a star if its corners alternate with some nearer the middle.
struct MarkerShape {
  int corners;
  double degrees;  ///< of the first corner, clockwise from the top
  double size;
  double inner = 1;
};

/// The first is a disk.
constexpr std::array<MarkerShape, 6> kShapes = {
    {{0, 0, 1}, {3, 0, 1.45}, {4, 45, 1.25}, {3, 180, 1.45}, {4, 0, 1.3}, {10, 0, 1.6, 0.45}}};
constexpr std::size_t kMostClasses = kShapes.size() * kPalette.size();

/// From 0 to 1 along viridis, whose lightness rises evenly. Its palest end is left out.
Color scale_color(double fraction) {
  constexpr std::array<Color, 5> kStops = {
      {{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}};
  const double place = 3.8 * std::clamp(fraction, 0.0, 1.0);
  const Color from = kStops[static_cast<int>(place)];
  const Color to = kStops[static_cast<int>(place) + 1];
  const auto mixed = [&](double a, double b) {
    return static_cast<std::uint8_t>(std::lround(std::lerp(a, b, place - std::floor(place))));
  };
  return {mixed(from.red, to.red), mixed(from.green, to.green), mixed(from.blue, to.blue)};
}

Drawing::Mark shaped(MarkerShape shape, Point at, double radius, Color color, std::string tip) {
  color.opacity = 0.85;
  if (shape.corners == 0) return Disk{at, radius, color, std::move(tip)};
  Polygon polygon{{}, color, std::move(tip)};
  for (int i = 0; i < shape.corners; ++i) {
    const double angle = (shape.degrees + 360.0 * i / shape.corners) * std::numbers::pi / 180;
    const double reach = radius * shape.size * (i % 2 == 1 ? shape.inner : 1);
    polygon.corners.push_back({at.x + reach * std::sin(angle), at.y - reach * std::cos(angle)});
  }
  return polygon;
}

}  // namespace

std::optional<double> number_in(const std::string& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool is_all = error == std::errc() && end == text.data() + text.size();
  return is_all && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

LabelKey::LabelKey(const std::vector<std::string>& labels) {
  std::map<std::string, std::size_t> counts;
  for (const std::string& label : labels) ++counts[label];
  std::vector<double> numbers;
  for (const auto& entry : counts) {
    classes_.push_back(entry.first);
    if (const std::optional<double> number = number_in(entry.first)) numbers.push_back(*number);
  }
  // One text among numbers, such as NA, marks the samples that have none.
  const bool has_fraction =
      std::ranges::any_of(numbers, [](double x) { return x != std::floor(x); });
  if (numbers.size() + 1 >= classes_.size() && numbers.size() > 2 &&
      (has_fraction || numbers.size() > kMostClasses)) {
    scale_ = {std::ranges::min(numbers), std::ranges::max(numbers)};
    return;
  }
  if (numbers.size() == classes_.size()) {
    std::ranges::sort(classes_, {}, [](const std::string& label) { return *number_in(label); });
  } else {
    if (classes_.size() > kMostClasses) {
      std::ranges::stable_sort(classes_, std::greater(),
                               [&](const std::string& label) { return counts[label]; });
      classes_.resize(kPalette.size());
      has_others_ = true;
    }
    std::ranges::sort(classes_, naturally_before);
  }
  for (const std::string& label : classes_) places_.emplace(label, places_.size());
}

bool LabelKey::has_marker(const std::string& label) const {
  return scale_ ? number_in(label).has_value() : !has_others_ || places_.contains(label);
}

Drawing::Mark LabelKey::marker(const std::string& label, Point at, double radius,
                               std::string tip) const {
  if (!has_marker(label)) return shaped(kShapes[0], at, radius, kOthersGray, std::move(tip));
  if (scale_) {
    const double fraction = (*number_in(label) / 2 - scale_->first / 2) /
                            std::max(scale_->second / 2 - scale_->first / 2, 1e-300);
    return shaped(kShapes[0], at, radius, scale_color(fraction), std::move(tip));
  }
  const std::size_t place = classes_.empty() ? 0 : places_.at(label);
  return shaped(kShapes[place / kPalette.size()], at, radius, kPalette[place % kPalette.size()],
                std::move(tip));
}

void LabelKey::add_color_bar(Drawing& drawing, double left) const {
  constexpr int kSteps = 60;
  constexpr double kStepWidth = 4;
  for (int step = 0; step < kSteps; ++step) {
    drawing.add(rectangle({left + step * kStepWidth, drawing.height + 2, kStepWidth + 1, 12},
                          scale_color(step / (kSteps - 1.0))));
  }
  for (const auto anchor : {Text::Anchor::start, Text::Anchor::middle, Text::Anchor::end}) {
    const double fraction = static_cast<int>(anchor) / 2.0;
    drawing.add(Text{{left + fraction * kSteps * kStepWidth, drawing.height + 28},
                     fmt::format("{:.7g}", std::lerp(scale_->first, scale_->second, fraction)),
                     anchor});
  }
  drawing.height += 36;
}

void LabelKey::add_legend(Drawing& drawing, double left) const {
  constexpr double kLineHeight = 18;
  if (scale_) return add_color_bar(drawing, left);
  if (classes_.empty()) return;
  Point at{left, drawing.height + 8};
  const auto add = [&](const std::string& label, const auto& marker_at) {
    const std::string text = fitted_text(label, 180);
    const double width = text_width(text) + 28;
    if (at.x + width > drawing.width + 10) at = {left, at.y + kLineHeight};
    drawing.add(marker_at(Point{at.x + 5, at.y}));
    drawing.add(Text{{at.x + 14, at.y + 4}, text});
    at.x += width;
  };
  for (const std::string& label : classes_)
    add(label.empty() ? "no label" : label,
        [&](Point place) { return marker(label, place, 4, label); });
  if (has_others_)
    add("all others", [](Point place) { return shaped(kShapes[0], place, 4, kOthersGray, ""); });
  drawing.height = at.y + 14;
}

}  // namespace gpupca::io::detail
