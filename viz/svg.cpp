// Drawings as SVG, in which text can be selected and searched.

#include <fmt/format.h>

#include "io/base/files.hpp"
#include "io/image/png.hpp"
#include "viz/drawing.hpp"
#include "viz/markup.hpp"

namespace gpupca::io {
namespace {

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); i += 3) {
    std::size_t bits = 0;
    for (std::size_t j = i; j < i + 3; ++j)
      bits = bits << 8U | (j < bytes.size() ? unsigned_bytes(bytes)[j] : 0U);
    for (std::size_t j = 0; j < 4; ++j)
      text += i + j <= bytes.size() ? kDigits[bits >> (18 - 6 * j) & 63U] : '=';
  }
  return text;
}

/// `kind` is fill or stroke.
std::string paint(std::string_view kind, Color color) {
  return fmt::format(R"({}="#{:02x}{:02x}{:02x}"{})", kind, color.red, color.green, color.blue,
                     color.opacity < 1 ? fmt::format(R"( opacity="{}")", color.opacity) : "");
}

std::string points_text(const std::vector<Point>& points) {
  std::string text;
  for (const Point& point : points) text += fmt::format("{:.1f},{:.1f} ", point.x, point.y);
  return text;
}

std::string shape(std::string_view tag, const std::string& place, Color color,
                  const std::string& tip) {
  return fmt::format(
      "<{} {} {}{}", tag, place, paint("fill", color),
      tip.empty() ? "/>" : fmt::format("><title>{}</title></{}>", escaped(tip), tag));
}

std::string element(const Line& line) {
  return fmt::format(R"(<polyline points="{}" fill="none" {} stroke-width="{}"{}/>)",
                     points_text(line.points), paint("stroke", line.color), line.width,
                     line.is_dashed ? R"( stroke-dasharray="5 4")" : "");
}

std::string element(const Polygon& polygon) {
  return shape("polygon", fmt::format(R"(points="{}")", points_text(polygon.corners)),
               polygon.color, polygon.tip);
}

std::string element(const Disk& disk) {
  return shape(
      "circle",
      fmt::format(R"(cx="{:.1f}" cy="{:.1f}" r="{}")", disk.center.x, disk.center.y, disk.radius),
      disk.color, disk.tip);
}

std::string element(const Text& text) {
  constexpr std::array kAnchors = {"start", "middle", "end"};
  return fmt::format(
      R"svg(<text transform="translate({:.1f} {:.1f}){}" text-anchor="{}" font-size="{}" {}>{}</text>)svg",
      text.at.x, text.at.y, text.runs_up ? " rotate(-90)" : "",
      kAnchors.at(static_cast<int>(text.anchor)), text.size, paint("fill", text.color),
      escaped(text.text));
}

std::string element(const Image& image) {
  const Box box = image.box;
  const bool is_enlarged = box.width > static_cast<double>(image.picture.shape.width);
  return fmt::format(
      R"(<image x="{:.0f}" y="{:.0f}" width="{}" height="{}" preserveAspectRatio="none"{} href="data:image/png;base64,{}"/>)",
      box.left, box.top, box.width, box.height,
      is_enlarged ? R"( style="image-rendering:pixelated")" : "",
      base64(encode_png(image.picture)));
}

}  // namespace

std::string detail::svg_of(const Drawing& drawing) {
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" )"
      R"(role="img" aria-label="{2}" font-family="{3}, Verdana, sans-serif" stroke-linejoin="round">)"
      R"(<rect width="100%" height="100%" fill="#fff"/>)",
      drawing.width, drawing.height, escaped(drawing.description), kFontFamily);
  for (const Drawing::Mark& mark : drawing.marks)
    svg += std::visit([](const auto& one) { return element(one); }, mark) + '\n';
  return svg + "</svg>\n";
}

void save_figure(const std::filesystem::path& path, const Figure& figure) {
  if (!figure.drawing) throw InputError("the figure is empty");
  const std::string extension = extension_of(path);
  if (extension == ".svg") return write_file(path, svg_of(*figure.drawing));
  if (extension == ".png") return save_png(path, picture_of(figure));
  throw FileError(path.string() + " must end in .png or .svg");
}

}  // namespace gpupca::io
