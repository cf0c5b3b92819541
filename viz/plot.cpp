#include "viz/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "gpupca/error.hpp"

namespace gpupca::io::detail {
namespace {

constexpr Color kGridGray = {228, 228, 228};

struct Tick {
  double value;
  std::string text;
};

/// At most about `count` multiples of 1, 2 or 5 times a power of ten.
std::vector<Tick> ticks_of(const PlotAxis& axis, double count) {
  if (axis.ticks == PlotAxis::Ticks::none) return {};
  const double rough = (axis.most - axis.least) / count;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double factor = rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10;
  const double step = std::max(power * factor, axis.ticks == PlotAxis::Ticks::integers ? 1.0 : 0.0);
  const double first = std::ceil(axis.least / step);
  std::vector<Tick> ticks;
  for (int i = 0; i <= count && (first + i) * step <= axis.most + 1e-9 * step; ++i) {
    const double value = (first + i) * step + 0.0;  // never -0
    ticks.push_back({value, axis.ticks == PlotAxis::Ticks::percent
                                ? fmt::format("{:g}%", 100 * value)
                                : fmt::format("{:.7g}", value)});
  }
  return ticks;
}

}  // namespace

PlotAxis PlotAxis::padded(double fraction) const {
  const double margin = most > least ? fraction * (most - least)
                        : least == 0 ? 1
                                     : std::abs(least) / 2;
  return {title, least - margin, most + margin, ticks};
}

PlotAxis axis_over(std::string title, std::span<const double> values) {
  if (values.empty() || !std::ranges::all_of(values, [](double x) { return std::abs(x) < 1e307; }))
    throw InputError("the points are not finite");
  return {std::move(title), std::ranges::min(values), std::ranges::max(values)};
}

Plot::Plot(std::string description, const PlotAxis& x, const PlotAxis& y, double width,
           double height, double left)
    : drawing{width, height, std::move(description)}, x_(x.padded(0)), y_(y.padded(0)) {
  const std::vector<Tick> rows = ticks_of(y_, std::max(4.0, height / 50));
  for (const Tick& tick : rows) left = std::max(left, text_width(tick.text) + 30);
  frame_ = {left, 10, width - left - 16, height - 54};
  for (const Tick& tick : rows) {
    const double level = at(x_.least, tick.value).y;
    drawing.add(Line{{{frame_.left, level}, {frame_.right(), level}}, kGridGray});
    drawing.add(Text{{frame_.left - 6, level + 4}, tick.text, Text::Anchor::end, kFaintInk});
  }
  double free_from = 0;
  for (const Tick& tick : ticks_of(x_, std::max(4.0, frame_.width / 56))) {
    const double place = at(tick.value, y_.least).x;
    const double half = text_width(tick.text) / 2;
    drawing.add(Line{{{place, frame_.top}, {place, frame_.bottom()}}, kGridGray});
    if (place - half < free_from || place + half > width) continue;
    drawing.add(Text{{place, frame_.bottom() + 16}, tick.text, Text::Anchor::middle, kFaintInk});
    free_from = place + half + 8;
  }
  drawing.add(Line{{{frame_.left, frame_.top},
                    {frame_.left, frame_.bottom()},
                    {frame_.right(), frame_.bottom()}},
                   kFaintInk});
  drawing.add(Text{{frame_.left + frame_.width / 2, height - 9},
                   fitted_text(x.title, frame_.width),
                   Text::Anchor::middle});
  if (y.title.empty()) return;
  drawing.add(Text{.at = {14, frame_.top + frame_.height / 2},
                   .text = fitted_text(y.title, frame_.height),
                   .anchor = Text::Anchor::middle,
                   .runs_up = true});
}

Point Plot::at(double x, double y) const {
  return {frame_.left + frame_.width * ((x - x_.least) / (x_.most - x_.least)),
          frame_.bottom() - frame_.height * ((y - y_.least) / (y_.most - y_.least))};
}

}  // namespace gpupca::io::detail
