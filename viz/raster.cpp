// Drawings as pixels, and the measures of text, through Cairo.

#include <cairo.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "gpupca/error.hpp"
#include "io/base/utf8.hpp"
#include "viz/drawing.hpp"

namespace gpupca::io {
namespace {

constexpr double kMostSide = 32767;  // Cairo's limit
constexpr double kMostPixels = 1 << 28;

/// Pixels of 0x00RRGGBB, initially black.
class Surface {
 public:
  Surface(Index height, Index width)
      : surface_(cairo_image_surface_create(CAIRO_FORMAT_RGB24, static_cast<int>(width),
                                            static_cast<int>(height)),
                 cairo_surface_destroy) {
    if (cairo_surface_status(get()) != CAIRO_STATUS_SUCCESS) throw std::bad_alloc();
  }

  [[nodiscard]] cairo_surface_t* get() const { return surface_.get(); }
  [[nodiscard]] std::uint32_t* row(Index y) const {
    return reinterpret_cast<std::uint32_t*>(cairo_image_surface_get_data(get()) +
                                            y * cairo_image_surface_get_stride(get()));
  }

 private:
  std::unique_ptr<cairo_surface_t, void (*)(cairo_surface_t*)> surface_;
};

class Painter {
 public:
  explicit Painter(const Surface& surface) : owner_(cairo_create(surface.get()), cairo_destroy) {
    cairo_select_font_face(cairo_, kFontFamily, CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    // Whatever the desktop's settings, text is gray and as wide as a browser makes it.
    cairo_font_options_t* options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_SLIGHT);
    cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
    cairo_set_font_options(cairo_, options);
    cairo_font_options_destroy(options);
    cairo_set_line_join(cairo_, CAIRO_LINE_JOIN_ROUND);
  }

  void require_success() const {
    if (const cairo_status_t status = cairo_status(cairo_); status != CAIRO_STATUS_SUCCESS)
      throw Error(fmt::format("cannot draw: {}", cairo_status_to_string(status)));
  }

  double width_of(const std::string& text, double size) {
    cairo_text_extents_t extents{};
    cairo_set_font_size(cairo_, size);
    cairo_text_extents(cairo_, printable(text).c_str(), &extents);
    return extents.x_advance;
  }

  void operator()(const Line& line) {
    constexpr std::array kDashes = {5.0, 4.0};
    trace(line.points, line.color);
    cairo_set_line_width(cairo_, line.width);
    cairo_set_dash(cairo_, kDashes.data(), line.is_dashed ? 2 : 0, 0);
    cairo_stroke(cairo_);
  }

  void operator()(const Polygon& polygon) {
    trace(polygon.corners, polygon.color);
    cairo_fill(cairo_);
  }

  void operator()(const Disk& disk) {
    trace({}, disk.color);
    cairo_arc(cairo_, disk.center.x, disk.center.y, disk.radius, 0, 2 * std::numbers::pi);
    cairo_fill(cairo_);
  }

  void operator()(const Text& text) {
    const double before = width_of(text.text, text.size) * static_cast<int>(text.anchor) / 2;
    cairo_save(cairo_);
    cairo_translate(cairo_, text.at.x, text.at.y);
    if (text.runs_up) cairo_rotate(cairo_, -std::numbers::pi / 2);
    trace({{-before, 0}}, text.color);
    cairo_show_text(cairo_, printable(text.text).c_str());
    cairo_restore(cairo_);
  }

  void operator()(const Image& image) {
    const auto [height, width, channels, order] = image.picture.shape;
    const Surface source(height, width);
    for (Index y = 0; y < height; ++y) {
      const auto* pixel = image.picture.pixels.view().at<std::uint8_t>(y);
      for (Index x = 0; x < width; ++x, pixel += channels)
        source.row(y)[x] = pixel[0] << 16U | pixel[channels / 2] << 8U | pixel[channels - 1];
    }
    cairo_surface_mark_dirty(source.get());
    cairo_save(cairo_);
    cairo_translate(cairo_, std::round(image.box.left), std::round(image.box.top));
    cairo_scale(cairo_, image.box.width / static_cast<double>(width),
                image.box.height / static_cast<double>(height));
    cairo_set_source_surface(cairo_, source.get(), 0, 0);
    cairo_pattern_set_filter(cairo_get_source(cairo_), CAIRO_FILTER_NEAREST);
    cairo_paint(cairo_);
    cairo_restore(cairo_);
  }

 private:
  /// Starts a path through these points.
  void trace(const std::vector<Point>& points, Color color) {
    cairo_set_source_rgba(cairo_, color.red / 255.0, color.green / 255.0, color.blue / 255.0,
                          color.opacity);
    cairo_new_path(cairo_);
    for (const Point& point : points) cairo_line_to(cairo_, point.x, point.y);
  }

  std::unique_ptr<cairo_t, void (*)(cairo_t*)> owner_;
  cairo_t* cairo_ = owner_.get();
};

Picture pixels_of(const Surface& surface, Index height, Index width) {
  cairo_surface_flush(surface.get());
  const auto is_gray = [](std::uint32_t pixel) {
    return (pixel & 0xffffffU) == (pixel & 0xffU) * 0x10101;
  };
  Index channels = 1;
  for (Index y = 0; y < height && channels == 1; ++y) {
    if (!std::all_of(surface.row(y), surface.row(y) + width, is_gray)) channels = 3;
  }
  Picture picture{{height, width, channels}, Matrix(ElementType::uint8, height, width * channels)};
  for (Index y = 0; y < height; ++y) {
    const std::uint32_t* in = surface.row(y);
    auto* out = picture.pixels.mutable_view().at<std::uint8_t>(y);
    for (Index x = 0; x < width; ++x) {
      for (Index c = 0; c < channels; ++c) *out++ = in[x] >> (16 - 8 * c);
    }
  }
  return picture;
}

}  // namespace

double detail::text_width(const std::string& text, double size) {
  return Painter(Surface(1, 1)).width_of(text, size);
}

std::string detail::fitted_text(const std::string& text, double width, double size) {
  Painter painter{Surface(1, 1)};
  const std::string whole = printable(text);
  std::size_t most = std::clamp<std::size_t>(whole.size(), 1, 300);  // more than any line holds
  while (most > 1 && painter.width_of(abridged(whole, most), size) > width) most -= 1 + most / 40;
  return abridged(whole, most);
}

Picture picture_of(const Figure& figure) {
  if (!figure.drawing) throw InputError("the figure is empty");
  const Drawing& drawing = *figure.drawing;
  const Index height = std::lround(drawing.height);
  const Index width = std::lround(drawing.width);
  if (std::max(drawing.height, drawing.width) > kMostSide ||
      drawing.height * drawing.width > kMostPixels) {
    throw InputError(
        fmt::format("a sheet of {} x {} pixels is too large; draw fewer pictures", height, width));
  }
  const Surface surface(height, width);
  Painter painter(surface);
  painter(rectangle({0, 0, kMostSide, kMostSide}, {255, 255, 255}));
  for (const Drawing::Mark& mark : drawing.marks) std::visit(painter, mark);
  painter.require_success();
  return pixels_of(surface, height, width);
}

}  // namespace gpupca::io
