#include "viz/scatter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/arithmetic.hpp"
#include "gpupca/error.hpp"
#include "gpupca/io/tables.hpp"
#include "viz/palette.hpp"
#include "viz/tiles.hpp"

namespace gpupca::io {
namespace {

constexpr double kNameSize = 11;
constexpr Color kLeaderGray = {150, 150, 150};

double marker_radius(std::size_t markers) {
  return markers > 20'000 ? 1 : markers > 1000 ? 2 : 3.5;
}

double squared_distance(Point a, Point b) { return squared(a.x - b.x) + squared(a.y - b.y); }

}  // namespace

Scatter::Scatter(Plot plot, std::span<const double> xs, std::span<const double> ys,
                 const Data& data, Index most_markers)
    : plot_(std::move(plot)), data_(data), space_(plot_.frame()) {
  for (std::size_t i = 0; i < xs.size(); ++i) places_.push_back(plot_.at(xs[i], ys[i]));
  const Index count = std::ssize(places_);
  shown_ = spread_rows(count, most_markers);
  if (count > most_markers) {
    std::ranges::copy(far_apart(indices_below(count), 100), std::back_inserter(shown_));
    std::ranges::sort(shown_);
    shown_.erase(std::unique(shown_.begin(), shown_.end()), shown_.end());
  }
  const double radius = 1.2 * marker_radius(shown_.size());
  for (const Index row : shown_)
    space_.take({places_[row].x - radius, places_[row].y - radius, 2 * radius, 2 * radius});
}

std::vector<Index> Scatter::far_apart(const std::vector<Index>& candidates, Index count) const {
  std::vector<double> distances(candidates.size(), HUGE_VAL);
  std::vector<Index> chosen;
  Point last = plot_.at(0, 0);
  while (std::ssize(chosen) < std::min(count, std::ssize(candidates))) {
    for (std::size_t i = 0; i < candidates.size(); ++i)
      distances[i] = std::min(distances[i], squared_distance(places_[candidates[i]], last));
    const auto farthest = std::ranges::max_element(distances);
    *farthest = -1;
    last = places_[chosen.emplace_back(candidates[farthest - distances.begin()])];
  }
  return chosen;
}

void Scatter::add_leader(Point from, Box to) {
  const Point edge{std::clamp(from.x, to.left, to.right()),
                   std::clamp(from.y, to.top, to.bottom())};
  if (squared_distance(from, edge) < squared(10)) return;
  plot_.drawing.add(Line{{from, edge}, kLeaderGray, 0.7});
  space_.take_line(from, edge);
}

void Scatter::add_text(Point near, const std::string& text, Color color, double reach,
                       double angle) {
  const std::string shown = fitted_text(text, 130, kNameSize);
  const std::optional<Box> box =
      space_.place(near, text_width(shown, kNameSize) + 2, kNameSize, reach, angle);
  if (!box) return;
  add_leader(near, *box);
  on_top_.emplace_back(
      Text{{box->left + 1, box->bottom() - 2}, shown, Text::Anchor::start, color, kNameSize});
}

void Scatter::add_arrows(const std::vector<Arrow>& arrows) {
  const Box frame = plot_.frame();
  const Point origin = plot_.at(0, 0);
  double stretch = std::max(frame.width, frame.height);
  for (const Arrow& arrow : arrows) {
    const double across = arrow.x < 0 ? origin.x - frame.left : frame.right() - origin.x;
    const double up = arrow.y < 0 ? frame.bottom() - origin.y : origin.y - frame.top;
    stretch = std::min({stretch, 0.8 * across / std::abs(arrow.x), 0.8 * up / std::abs(arrow.y)});
  }
  const auto tip_of = [&](const Arrow& arrow) {
    return Point{origin.x + stretch * arrow.x, origin.y - stretch * arrow.y};
  };
  for (const Arrow& arrow : arrows) {
    const Point tip = tip_of(arrow);
    const double angle = std::atan2(-arrow.y, arrow.x);
    const auto behind = [&](double turn) {
      return Point{tip.x - 9 * std::cos(angle + turn), tip.y - 9 * std::sin(angle + turn)};
    };
    on_top_.emplace_back(Line{{origin, tip}, kAccentColor, 1.4});
    on_top_.emplace_back(Polygon{{tip, behind(0.4), behind(-0.4)}, kAccentColor, arrow.name});
    space_.take_line(origin, tip);
  }
  for (const Arrow& arrow : arrows)
    add_text(tip_of(arrow), arrow.name, kAccentColor, frame.width / 2,
             std::atan2(-arrow.y, arrow.x));
}

void Scatter::add_rule(Point from, Point to) {
  on_top_.emplace_back(Line{{from, to}, kAccentColor, 1.2, true});
  space_.take_line(from, to);
}

void Scatter::add_names(const std::vector<Index>& rows) {
  for (const Index row : rows) add_text(places_[row], sample_name(data_, row), kInk, 32, 0);
}

void Scatter::add_thumbnails() {
  const ImageShape image = *data_.schema.image;
  const Box frame = plot_.frame();
  const Index side = frame.width > 500 ? 56 : 36;
  const Index longest = std::max(image.height, image.width);
  const auto length = [&](Index pixels) {
    return to_double(
        std::max<Index>(1, pixels * (longest > side ? side : side / longest * longest) / longest));
  };
  std::vector<Index> rows;
  std::vector<Box> boxes;
  for (const Index row : far_apart(shown_, std::lround(frame.width / 24))) {
    const Point from = places_[row];
    const Point middle{frame.left + frame.width / 2, frame.top + frame.height / 2};
    const std::optional<Box> box =
        space_.place(from, length(image.width) + 2, length(image.height) + 2, to_double(side),
                     std::atan2(from.y - middle.y, from.x - middle.x));
    if (!box) continue;
    plot_.drawing.add(
        Line{{from, {box->left + box->width / 2, box->top + box->height / 2}}, kLeaderGray});
    rows.push_back(row);
    boxes.push_back({box->left + 1, box->top + 1, box->width - 2, box->height - 2});
  }
  const Matrix samples = gather_rows({}, data_.rows(), rows);
  for (Index i = 0; i < samples.rows(); ++i) {
    const MatrixView sample = samples.view().row_range(i, 1);
    on_top_.emplace_back(
        Image{boxes[i], picture_of_sample(image, sample, sample_contrast(sample), side)});
  }
}

void Scatter::annotate() {
  constexpr Index kMostNames = 60;
  if (data_.schema.image) return add_thumbnails();
  if (data_.names.empty()) return;
  add_names(far_apart(shown_, std::ssize(shown_) <= kMostNames ? kMostNames : 12));
}

Drawing Scatter::finish() && {
  Drawing drawing = std::move(plot_.drawing);
  const LabelKey key(data_.labels);
  const auto label_of = [&](Index row) { return data_.labels.empty() ? "" : data_.labels[row]; };
  std::stable_partition(shown_.begin(), shown_.end(),
                        [&](Index row) { return !key.has_marker(label_of(row)); });
  for (const Index row : shown_) {
    const std::string label = label_of(row);
    drawing.add(key.marker(label, places_[row], marker_radius(shown_.size()),
                           sample_name(data_, row) + (label.empty() ? "" : " (" + label + ")")));
  }
  std::ranges::move(on_top_, std::back_inserter(drawing.marks));
  key.add_legend(drawing, plot_.frame().left);
  if (shown_.size() == places_.size()) return drawing;
  drawing.height += 18;
  drawing.add(Text{{plot_.frame().left, drawing.height - 6},
                   fmt::format("{} of the {} samples are shown", shown_.size(), places_.size()),
                   Text::Anchor::start,
                   kFaintInk});
  return drawing;
}

Figure scatter_figure(MatrixView points, const Data& data,
                      const std::vector<std::string>& axis_titles) {
  const auto fits = [&](const std::vector<std::string>& texts) {
    return texts.empty() || std::ssize(texts) == points.rows;
  };
  if (points.empty() || points.rows != data.view.rows ||
      std::ssize(axis_titles) < std::min<Index>(points.cols, 2) || !fits(data.labels) ||
      !fits(data.names) || (data.schema.image && data.schema.image->size() != data.view.cols)) {
    throw InputError("a plot needs a point for each sample, in 1 or more dimensions with titles");
  }
  const Index up = points.cols == 1 ? 0 : 1;
  std::vector<double> xs;
  std::vector<double> ys;
  for (Index i = 0; i < points.rows; ++i) {
    xs.push_back(up == 0 ? to_double(i) : points(i, 0));
    ys.push_back(points(i, up));
  }
  const double margin = data.schema.image ? 0.12 : 0.06;
  const PlotAxis x = axis_over(up == 0 ? "row" : axis_titles[0], xs).padded(margin);
  const PlotAxis y = axis_over(axis_titles[up], ys).padded(margin);
  Scatter scatter(Plot(y.title + " against " + x.title, x, y, 1000, 860), xs, ys, data, 100'000);
  scatter.annotate();
  return figure_of(std::move(scatter).finish());
}

}  // namespace gpupca::io
