#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/base/detail.hpp"
#include "gpupca/io/pictures.hpp"

/// The marks that every sheet and plot is made of. Lengths are in pixels, and y runs down.
namespace gpupca::io::detail {

struct Color {
  std::uint8_t red = 0, green = 0, blue = 0;
  double opacity = 1;
};

inline constexpr Color kInk = {34, 34, 34};
inline constexpr Color kFaintInk = {110, 110, 110};
inline constexpr double kFontSize = 12;
inline constexpr const char* kFontFamily = "DejaVu Sans";

struct Point {
  double x = 0, y = 0;
};

struct Box {
  double left = 0, top = 0, width = 0, height = 0;

  [[nodiscard]] double right() const { return left + width; }
  [[nodiscard]] double bottom() const { return top + height; }
};

struct Line {
  std::vector<Point> points;
  Color color = kInk;
  double width = 1;
  bool is_dashed = false;
};

/// A filled shape. In SVG, its `tip` shows under the pointer.
struct Polygon {
  std::vector<Point> corners;
  Color color;
  std::string tip = {};
};

struct Disk {
  Point center;
  double radius = 0;
  Color color;
  std::string tip = {};
};

struct Text {
  enum class Anchor { start, middle, end };

  Point at;  ///< on the baseline
  std::string text;
  Anchor anchor = Anchor::start;
  Color color = kInk;
  double size = kFontSize;
  bool runs_up = false;
};

/// A picture of 8 bits, stretched over its box without smoothing.
struct Image {
  Box box;
  Picture picture;
};

struct Drawing {
  using Mark = std::variant<Line, Polygon, Disk, Text, Image>;

  double width = 0, height = 0;
  std::string description;       ///< for those who cannot see it
  std::vector<Mark> marks = {};  ///< later ones lie on top

  void add(Mark mark) { marks.push_back(std::move(mark)); }
};

inline Polygon rectangle(Box box, Color color, std::string tip = {}) {
  return {{{box.left, box.top},
           {box.right(), box.top},
           {box.right(), box.bottom()},
           {box.left, box.bottom()}},
          color,
          std::move(tip)};
}

inline Figure figure_of(Drawing drawing) {
  return {std::make_shared<const Drawing>(std::move(drawing))};
}

double text_width(const std::string& text, double size = kFontSize);
/// The text, or as much of its two ends as fits.
std::string fitted_text(const std::string& text, double width, double size = kFontSize);

/// An element for a page, or a file by itself.
std::string svg_of(const Drawing& drawing);

}  // namespace gpupca::io::detail
