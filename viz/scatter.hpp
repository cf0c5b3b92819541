#pragma once

#include "viz/free_space.hpp"
#include "viz/plot.hpp"

namespace gpupca::io::detail {

/// A feature's direction in a biplot. Its length is at most 1.
struct Arrow {
  std::string name;
  double x, y;
};

/// A plot with a marker for each of the data's samples. Add arrows first, as names and thumbnails
/// keep clear of all that is there.
class Scatter {
 public:
  /// Of more than `most_markers` samples, it shows an even sample and the outermost.
  Scatter(Plot plot, std::span<const double> xs, std::span<const double> ys, const Data& data,
          Index most_markers);

  /// From the origin, stretched alike until the first reaches the frame's edge.
  void add_arrows(const std::vector<Arrow>& arrows);
  /// A dashed line between two points of the plot.
  void add_rule(Point from, Point to);
  /// Those that find room, in this order.
  void add_names(const std::vector<Index>& rows);
  /// Thumbnails if the samples are images, or else names: all of a few, or the outermost of many.
  void annotate();
  /// With the legend.
  [[nodiscard]] Drawing finish() &&;

  [[nodiscard]] const Plot& plot() const { return plot_; }

 private:
  /// Up to `count` of the candidates, each as far as can be from those before it.
  [[nodiscard]] std::vector<Index> far_apart(const std::vector<Index>& candidates,
                                             Index count) const;
  void add_text(Point near, const std::string& text, Color color, double reach, double angle);
  void add_leader(Point from, Box to);
  void add_thumbnails();

  Plot plot_;
  const Data& data_;
  FreeSpace space_;
  std::vector<Point> places_;  // of every sample
  std::vector<Index> shown_;
  std::vector<Drawing::Mark> on_top_;  // of the markers
};

}  // namespace gpupca::io::detail
