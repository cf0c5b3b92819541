#pragma once

#include <array>
#include <map>
#include <optional>

#include "viz/drawing.hpp"

namespace gpupca::io::detail {

/// Okabe and Ito's colors, which people with color blindness can tell apart. Their yellow is left
/// out, as it is too faint on white.
inline constexpr std::array<Color, 7> kPalette = {{{0, 114, 178},
                                                   {213, 94, 0},
                                                   {0, 158, 115},
                                                   {230, 159, 0},
                                                   {204, 121, 167},
                                                   {86, 180, 233},
                                                   {0, 0, 0}}};
inline constexpr Color kMainColor = kPalette[0];
inline constexpr Color kAccentColor = kPalette[1];

/// The text as a number, if it is nothing else.
std::optional<double> number_in(const std::string& text);

/// The marker of each label. Classes differ in color and then in shape, in natural order. Numbers
/// with fractions, or too many for that, lie on a color scale.
class LabelKey {
 public:
  explicit LabelKey(const std::vector<std::string>& labels);

  /// False for the rare ones among too many classes, which are all gray.
  [[nodiscard]] bool has_marker(const std::string& label) const;
  [[nodiscard]] Drawing::Mark marker(const std::string& label, Point at, double radius,
                                     std::string tip) const;
  /// Adds the legend below the drawing, from `left` on.
  void add_legend(Drawing& drawing, double left) const;

 private:
  void add_color_bar(Drawing& drawing, double left) const;

  std::vector<std::string> classes_;
  std::map<std::string, std::size_t> places_;  // in classes_
  bool has_others_ = false;
  std::optional<std::pair<double, double>> scale_;  // the least and the greatest number
};

}  // namespace gpupca::io::detail
