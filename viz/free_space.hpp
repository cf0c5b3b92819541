#pragma once

#include <optional>

#include "viz/drawing.hpp"

namespace gpupca::io::detail {

/// Finds places in a frame for names and thumbnails, where they hide nothing that has been taken.
class FreeSpace {
 public:
  explicit FreeSpace(Box frame);

  void take(Box box);
  void take_line(Point from, Point to);
  /// Takes and returns the nearest free box of this size within `reach` of a point. It tries the
  /// direction `angle` first, clockwise from the right.
  std::optional<Box> place(Point near, double width, double height, double reach, double angle = 0);

 private:
  /// Calls visit(a cell's flag) for the cells under a box, until it returns false.
  template <class Visit>
  bool all_cells(Box box, const Visit& visit);

  Box frame_;
  Index columns_, rows_;
  std::vector<char> is_taken_;
};

}  // namespace gpupca::io::detail
