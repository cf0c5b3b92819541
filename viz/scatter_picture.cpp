#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/arithmetic.hpp"
#include "gpupca/error.hpp"
#include "viz/canvas.hpp"
#include "viz/plot_marks.hpp"

namespace gpupca::io {
namespace {

constexpr Index kPlotSide = 960;
constexpr Index kPlotLeft = 130;
constexpr Index kPlotTop = 44;
constexpr Index kPlotInset = 36;  // room for half a thumbnail
constexpr Index kLegendWidth = 250;
constexpr Rgb kFrameGray = {120, 120, 120};
constexpr Rgb kOthersGray = {190, 190, 190};
constexpr std::array<Rgb, 10> kLabelColours = {{{31, 95, 168},
                                                {230, 125, 20},
                                                {40, 150, 70},
                                                {205, 40, 45},
                                                {135, 90, 185},
                                                {130, 85, 65},
                                                {225, 110, 190},
                                                {20, 20, 20},
                                                {175, 175, 25},
                                                {25, 185, 205}}};

struct Spot {
  Index y;
  Index x;
};

/// Where values fall along a side of the frame, from 0 to kPlotSide.
class Ruler {
 public:
  explicit Ruler(MatrixView values) : range_(full_contrast(values)) {
    if (!std::isfinite(range_.white - range_.black)) throw InputError("the points are not finite");
  }

  [[nodiscard]] Index place(double value) const {
    const double length = range_.white - range_.black;
    const double fraction = length > 0 ? (value - range_.black) / length : 0.5;
    return kPlotInset + std::lround(fraction * to_double(kPlotSide - 2 * kPlotInset));
  }

  [[nodiscard]] std::vector<double> ticks() const {
    return round_ticks(range_.black, range_.white);
  }

 private:
  Contrast range_;
};

void draw_axes(Canvas& canvas, const Ruler& across, const Ruler& up, const std::string& x_title,
               const std::string& y_title) {
  constexpr Index kBottom = kPlotTop + kPlotSide;
  canvas.fill(kPlotTop, kPlotLeft, {kPlotSide + 1, kPlotSide + 1}, kFrameGray);
  canvas.fill(kPlotTop + 1, kPlotLeft + 1, {kPlotSide - 1, kPlotSide - 1}, {255, 255, 255});
  for (const double tick : across.ticks()) {
    const std::string number = fmt::format("{:.6g}", tick);
    canvas.fill(kBottom, kPlotLeft + across.place(tick), {6, 1}, kFrameGray);
    canvas.write(kBottom + 12, kPlotLeft + across.place(tick) - 6 * std::ssize(number), 140, number,
                 2);
  }
  for (const double tick : up.ticks()) {
    const std::string number = fmt::format("{:.6g}", tick);
    canvas.fill(kBottom - up.place(tick), kPlotLeft - 6, {1, 6}, kFrameGray);
    canvas.write(kBottom - up.place(tick) - 7, kPlotLeft - 10 - 12 * std::ssize(number), 140,
                 number, 2);
  }
  canvas.write(kBottom + 42, kPlotLeft + kPlotSide / 2 - 6 * std::ssize(x_title), 500, x_title, 2);
  canvas.write(14, kPlotLeft, kPlotSide, y_title, 2);
}

/// The commonest labels get a colour each, and a line of the legend.
std::map<std::string, Rgb> draw_legend(Canvas& canvas, const std::vector<std::string>& labels) {
  std::map<std::string, Rgb> colours;
  Index top = kPlotTop;
  const auto add_line = [&](const std::string& label, Rgb colour) {
    canvas.fill(top, kPlotLeft + kPlotSide + 16, {14, 14}, colour);
    canvas.write(top, kPlotLeft + kPlotSide + 38, kLegendWidth - 24, label, 2);
    top += 26;
  };
  for (const std::string& label : commonest(labels, kLabelColours.size())) {
    const Rgb colour = kLabelColours[colours.size()];
    add_line(label, colours[label] = colour);
  }
  const auto is_other = [&](const std::string& label) { return !colours.contains(label); };
  if (std::any_of(labels.begin(), labels.end(), is_other)) add_line("all others", kOthersGray);
  return colours;
}

/// One for each cell of a grid that has a sample near its middle, unless two would touch.
void draw_thumbnails(Canvas& canvas, const std::vector<Spot>& spots, const Data& data) {
  const ImageShape image = *data.schema.image;
  const Index longest = std::max(image.height, image.width);
  const Index side = longest > 56 ? 56 : 56 / longest * longest;
  const Size size{std::max<Index>(1, image.height * side / longest),
                  std::max<Index>(1, image.width * side / longest)};
  const Size cell{std::max<Index>(size.height, 24) + 14, std::max<Index>(size.width, 24) + 14};
  const auto off_middle = [&](Index row) {
    return std::abs(spots[row].y % cell.height - cell.height / 2) +
           std::abs(spots[row].x % cell.width - cell.width / 2);
  };
  std::vector<Index> rows = spread_rows(std::ssize(spots), std::ssize(spots));
  std::stable_sort(rows.begin(), rows.end(),
                   [&](Index a, Index b) { return off_middle(a) < off_middle(b); });
  std::vector<Index> shown;
  for (const Index row : rows) {
    const auto touches = [&](Index other) {
      return std::abs(spots[other].y - spots[row].y) < cell.height - 6 &&
             std::abs(spots[other].x - spots[row].x) < cell.width - 6;
    };
    if (std::none_of(shown.begin(), shown.end(), touches)) shown.push_back(row);
  }
  const Matrix samples = chosen_rows(data, shown);
  for (Index i = 0; i < samples.rows(); ++i) {
    const MatrixView sample = samples.view().row_range(i, 1);
    const Index top = spots[shown[i]].y - size.height / 2;
    const Index left = spots[shown[i]].x - size.width / 2;
    canvas.fill(top - 1, left - 1, {size.height + 2, size.width + 2}, kFrameGray);
    canvas.draw(top, left, size, image, sample,
                sample.type == ElementType::uint8 ? Contrast{0, 255} : full_contrast(sample));
  }
}

}  // namespace

Picture scatter_picture(MatrixView points, const Data& data,
                        const std::vector<std::string>& axis_titles) {
  if (points.empty() || points.rows != data.view.rows ||
      std::ssize(axis_titles) < std::min<Index>(points.cols, 2) ||
      (!data.labels.empty() && std::ssize(data.labels) != points.rows) ||
      (data.schema.image && data.schema.image->size() != data.view.cols)) {
    throw InputError("a plot needs a point for each sample, in 1 or more dimensions with titles");
  }
  const bool is_flat = points.cols == 1;
  const std::vector<Index> rows = spread_rows(points.rows, points.rows);
  const std::vector<double> numbers(rows.begin(), rows.end());
  const MatrixView xs =
      is_flat ? row_major(numbers.data(), points.rows, 1) : points.col_range(0, 1);
  const MatrixView ys = points.col_range(is_flat ? 0 : 1, 1);
  const Ruler across(xs);
  const Ruler up(ys);
  Canvas canvas({kPlotTop + kPlotSide + 72,
                 kPlotLeft + kPlotSide + 24 + (data.labels.empty() ? 0 : kLegendWidth), 3});
  draw_axes(canvas, across, up, is_flat ? "row" : axis_titles[0], axis_titles[is_flat ? 0 : 1]);

  std::vector<Spot> spots(points.rows);
  for (const Index row : rows)
    spots[row] = {kPlotTop + kPlotSide - up.place(ys(row, 0)),
                  kPlotLeft + across.place(xs(row, 0))};
  const std::map<std::string, Rgb> colours = draw_legend(canvas, data.labels);
  const Index dot = points.rows > 20'000 ? 1 : points.rows > 3000 ? 3 : 5;
  for (const bool on_top : {false, true}) {
    for (const Index row : rows) {
      const bool plain = data.labels.empty();
      if (on_top != (plain || colours.contains(data.labels[row]))) continue;
      canvas.fill(spots[row].y - dot / 2, spots[row].x - dot / 2, {dot, dot},
                  plain    ? kLabelColours[0]
                  : on_top ? colours.at(data.labels[row])
                           : kOthersGray);
    }
  }
  if (data.schema.image) draw_thumbnails(canvas, spots, data);
  return std::move(canvas).finish();
}

}  // namespace gpupca::io
