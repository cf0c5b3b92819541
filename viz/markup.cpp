#include "viz/markup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/base/arithmetic.hpp"
#include "gpupca/io/pictures.hpp"
#include "io/base/bytes.hpp"
#include "viz/plot_marks.hpp"

namespace gpupca::io::detail {
namespace {

constexpr Index kMostPoints = 15000;
constexpr std::size_t kMostColours = 40;
constexpr std::string_view kOtherColour = "#bbb";

struct Scale {
  std::string title;
  double least;
  double most;
  enum class Ticks { any, whole, percent, log_percent } ticks = Ticks::any;

  /// From 0 to 1, with a margin at both ends.
  [[nodiscard]] double position(double value) const {
    return most > least ? 0.03 + 0.94 * (value - least) / (most - least) : 0.5;
  }

  [[nodiscard]] std::string label(double value) const {
    if (ticks == Ticks::log_percent) return fmt::format("{:g}%", 100 * std::pow(10, value));
    return ticks == Ticks::percent ? fmt::format("{:g}%", 100 * value) : fmt::format("{:g}", value);
  }

  template <class Visit>
  void for_each_tick(const Visit& visit) const {
    const bool whole = ticks == Ticks::whole || ticks == Ticks::log_percent;
    for (const double tick : round_ticks(least, most, whole ? 1 : 0)) visit(tick);
  }
};

/// An SVG with axes and a grid.
class Plot {
 public:
  Plot(Scale x, Scale y, double width, double height)
      : x_(std::move(x)), y_(std::move(y)), width_(width), height_(height) {
    svg_ = fmt::format(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{} by {}">)",
                       width + kLeft + 10, height + 55, y_.title, x_.title);
    x_.for_each_tick([&](double tick) {
      svg_ += fmt::format(
          R"(<path class="grid" d="M{0:.1f} 0V{1}"/><text x="{0:.1f}" y="{2}" text-anchor="middle">{3}</text>)",
          left(tick), height_, height_ + 18, x_.label(tick));
    });
    y_.for_each_tick([&](double tick) {
      svg_ += fmt::format(
          R"(<path class="grid" d="M{0} {1:.1f}h{2}"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4}</text>)",
          kLeft, top(tick), width_, kLeft - 6, y_.label(tick));
    });
    svg_ += fmt::format(
        R"svg(<text x="{}" y="{}" text-anchor="middle">{}</text><text transform="translate(14 {}) rotate(-90)" text-anchor="middle">{}</text>)svg",
        kLeft + width / 2, height + 42, x_.title, height / 2, y_.title);
  }

  void add_point(double x, double y, std::string_view colour, std::string_view tip, double radius) {
    svg_ += fmt::format(
        R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}"><title>{}</title></circle>)", left(x),
        top(y), radius, colour, escaped(tip));
  }

  /// At x = 1, 2 and so on.
  void add_curve(const std::vector<double>& values) {
    svg_ += R"(<polyline class="curve" points=")";
    for (Index i = 0; i < std::ssize(values); ++i)
      svg_ += fmt::format("{:.1f},{:.1f} ", left(to_double(i + 1)), top(values[i]));
    svg_ += R"("/>)";
    for (Index i = 0; i < std::ssize(values) && values.size() <= 60; ++i) {
      add_point(to_double(i + 1), values[i], "#1f5fa8",
                fmt::format("{}: {}", i + 1, y_.label(values[i])), 2.5);
    }
  }

  [[nodiscard]] std::string finish() const { return svg_ + "</svg>\n"; }

 private:
  static constexpr double kLeft = 76;

  [[nodiscard]] double left(double x) const { return kLeft + width_ * x_.position(x); }
  [[nodiscard]] double top(double y) const { return height_ * (1 - y_.position(y)); }

  Scale x_, y_;
  double width_, height_;
  std::string svg_;
};

std::string curve_plot(const std::string& x_title, const std::vector<double>& values, Scale y) {
  Plot plot({x_title, 1, to_double(std::ssize(values)), Scale::Ticks::whole}, std::move(y), 380,
            240);
  plot.add_curve(values);
  return plot.finish();
}

Scale scale_of(MatrixView points, Index column, const std::string& title) {
  Scale scale{title, points(0, column), points(0, column)};
  for (Index i = 0; i < points.rows; ++i) {
    scale.least = std::min(scale.least, points(i, column));
    scale.most = std::max(scale.most, points(i, column));
  }
  return scale;
}

/// For the commonest labels: hues a golden angle apart, in three shades.
std::map<std::string, std::string> colours_of(const std::vector<std::string>& labels) {
  std::vector<std::string> chosen = commonest(labels, kMostColours + 1);
  if (chosen.size() > kMostColours) chosen.resize(kMostColours / 4);
  std::map<std::string, std::string> colours;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    colours[chosen[i]] = fmt::format("hsl({},75%,{}%)", (210 + 137 * i) % 360,
                                     45 + 14 * (static_cast<int>((i / 5 + 1) % 3) - 1));
  }
  return colours;
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : valid_utf8(text)) {
    const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    safe += special ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return safe;
}

std::string scree_plot(std::span<const double> ratios) {
  std::vector<double> logs;
  for (const double ratio : ratios) {
    if (ratio > 0) logs.push_back(std::log10(ratio));
  }
  if (logs.empty()) return "";
  return curve_plot("component", logs,
                    {"fraction of the variance", std::floor(logs.back()), std::ceil(logs.front()),
                     Scale::Ticks::log_percent});
}

std::string cumulative_plot(std::span<const double> ratios) {
  std::vector<double> sums(ratios.size());
  std::partial_sum(ratios.begin(), ratios.end(), sums.begin());
  return curve_plot("components", sums, {"cumulative fraction", 0, 1, Scale::Ticks::percent});
}

std::string scatter_plot(MatrixView points, const Data& data, const std::string& x_title,
                         const std::string& y_title) {
  Plot plot(scale_of(points, 0, x_title), scale_of(points, 1, y_title), 840, 520);
  const std::map<std::string, std::string> colours = colours_of(data.labels);
  const auto is_coloured = [&](Index row) {
    return data.labels.empty() || colours.contains(data.labels[row]);
  };
  std::vector<Index> rows = spread_rows(points.rows, kMostPoints);
  const auto coloured =
      std::stable_partition(rows.begin(), rows.end(), std::not_fn(is_coloured));  // they go on top
  for (const Index row : rows) {
    const std::string_view colour = data.labels.empty() ? "#1f5fa8"
                                    : is_coloured(row)
                                        ? std::string_view(colours.at(data.labels[row]))
                                        : kOtherColour;
    const std::string tip =
        fmt::format("row {} {} {}", row, data.names.empty() ? "" : data.names[row],
                    data.labels.empty() ? "" : data.labels[row]);
    plot.add_point(points(row, 0), points(row, 1), colour, tip, rows.size() > 2000 ? 2 : 3.5);
  }
  std::string legend;
  const auto add_key = [&](std::string_view label, std::string_view colour) {
    legend +=
        fmt::format(R"(<span><i style="background:{}"></i>{}</span> )", colour, escaped(label));
  };
  for (const auto& [label, colour] : colours) add_key(label, colour);
  if (coloured != rows.begin()) add_key("all others", kOtherColour);
  if (std::ssize(rows) < points.rows)
    legend += fmt::format("({} of the {} samples are shown)", rows.size(), points.rows);
  return plot.finish() + R"(<p class="legend">)" + legend + "</p>\n";
}

}  // namespace gpupca::io::detail
