#include "viz/free_space.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace gpupca::io::detail {
namespace {

constexpr double kCellSide = 2;

Index cell_of(double length) { return static_cast<Index>(std::floor(length / kCellSide)); }

}  // namespace

FreeSpace::FreeSpace(Box frame)
    : frame_(frame),
      columns_(cell_of(frame.width) + 1),
      rows_(cell_of(frame.height) + 1),
      is_taken_(columns_ * rows_) {}

template <class Visit>
bool FreeSpace::all_cells(Box box, const Visit& visit) {
  const Index first = std::max<Index>(0, cell_of(box.left - frame_.left));
  const Index last = std::min(columns_ - 1, cell_of(box.right() - frame_.left));
  const Index last_row = std::min(rows_ - 1, cell_of(box.bottom() - frame_.top));
  for (Index row = std::max<Index>(0, cell_of(box.top - frame_.top)); row <= last_row; ++row) {
    for (Index column = first; column <= last; ++column) {
      if (!visit(is_taken_[row * columns_ + column])) return false;
    }
  }
  return true;
}

void FreeSpace::take(Box box) {
  all_cells(box, [](char& is_taken) {
    is_taken = 1;
    return true;
  });
}

void FreeSpace::take_line(Point from, Point to) {
  const Index steps = 1 + cell_of(std::hypot(to.x - from.x, to.y - from.y));
  for (Index step = 0; step <= steps; ++step) {
    const double fraction = static_cast<double>(step) / static_cast<double>(steps);
    take({std::lerp(from.x, to.x, fraction), std::lerp(from.y, to.y, fraction), 0, 0});
  }
}

std::optional<Box> FreeSpace::place(Point near, double width, double height, double reach,
                                    double angle) {
  constexpr int kDirections = 16;
  for (int gap = 7; gap <= reach; gap += 5) {
    for (int turn = 0; turn < kDirections; ++turn) {
      const int steps = turn % 2 == 0 ? -turn / 2 : (turn + 1) / 2;  // 0, 1, -1, 2, ...
      const double across = std::cos(angle + 2 * std::numbers::pi * steps / kDirections);
      const double down = std::sin(angle + 2 * std::numbers::pi * steps / kDirections);
      // The box's edge or corner, not its middle, lies `gap` away.
      const double longer = std::max(std::abs(across), std::abs(down));
      const Box box{near.x + gap * across + (across / longer - 1) * width / 2,
                    near.y + gap * down + (down / longer - 1) * height / 2, width, height};
      if (box.left < frame_.left || box.top < frame_.top || box.right() > frame_.right() ||
          box.bottom() > frame_.bottom() ||
          !all_cells(box, [](char is_taken) { return is_taken == 0; }))
        continue;
      take(box);
      return box;
    }
  }
  return std::nullopt;
}

}  // namespace gpupca::io::detail
