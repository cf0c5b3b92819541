#pragma once

#include <span>

#include "viz/drawing.hpp"

namespace gpupca::io::detail {

/// The values along one side of a plot.
struct PlotAxis {
  enum class Ticks { numbers, integers, percent, none };

  std::string title;
  double least = 0;
  double most = 1;
  Ticks ticks = Ticks::numbers;

  /// With this fraction of its length added at both ends.
  [[nodiscard]] PlotAxis padded(double fraction) const;
};

/// From the least to the greatest value. Throws InputError unless they are finite.
PlotAxis axis_over(std::string title, std::span<const double> values);

/// A drawing with axes and a grid.
class Plot {
 public:
  /// `left` is the room beside the frame, if the numbers on the vertical axis do not set it.
  Plot(std::string description, const PlotAxis& x, const PlotAxis& y, double width, double height,
       double left = 0);

  [[nodiscard]] Point at(double x, double y) const;
  [[nodiscard]] const Box& frame() const { return frame_; }

  Drawing drawing;

 private:
  PlotAxis x_, y_;
  Box frame_;
};

}  // namespace gpupca::io::detail
