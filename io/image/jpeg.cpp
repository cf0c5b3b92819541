#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <vector>

#include <jerror.h>
#include <jpeglib.h>

#include "gpupca/error.hpp"
#include "io/base/bytes.hpp"
#include "io/image/image.hpp"

namespace gpupca::io::detail {
namespace {

constexpr int kMaxScans = 500;         // a progressive file could otherwise take hours
constexpr int kMaxPaddingBytes = 8;    // some cameras leave a few before a marker
constexpr Index kUpsamplingReach = 4;  // pixels beside a crop that its colours depend on

[[noreturn]] void fail_jpeg(j_common_ptr info) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  info->err->format_message(info, message.data());
  throw FileError(fmt::format("a damaged or unsupported JPEG ({})", message.data()));
}

/// After most warnings libjpeg makes pixels up. These few leave them right.
void judge_message(j_common_ptr info, int level) {
  const int code = info->err->msg_code;
  const bool in_header = reinterpret_cast<j_decompress_ptr>(info)->input_scan_number == 0;
  const bool padding =
      code == JWRN_EXTRANEOUS_DATA && (in_header || info->err->msg_parm.i[0] <= kMaxPaddingBytes);
  if (level < 0 && !padding && code != JWRN_JFIF_MAJOR && code != JWRN_NOT_SEQUENTIAL)
    fail_jpeg(info);
}

void limit_scans(j_common_ptr info) {
  if (reinterpret_cast<j_decompress_ptr>(info)->input_scan_number > kMaxScans) {
    throw FileError(fmt::format("a JPEG beyond the limit of {} scans", kMaxScans));
  }
}

int orientation_of(const jpeg_decompress_struct& info) {
  for (jpeg_saved_marker_ptr marker = info.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view block(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (block.starts_with("Exif") && block.size() > 6) return exif_orientation(block.substr(6));
  }
  return 1;
}

/// Adobe's programs, which write these files, store the inks inverted.
void cmyk_to_rgb(const JSAMPLE* inks, Index count, JSAMPLE* rgb) {
  for (Index x = 0; x < count; ++x, inks += 4) {
    for (int c = 0; c < 3; ++c) *rgb++ = static_cast<JSAMPLE>((inks[c] * inks[3] + 127) / 255);
  }
}

void read_window(jpeg_decompress_struct& info, const Crop& window, Picture& picture) {
  auto left = static_cast<JDIMENSION>(std::max<Index>(0, *window.left - kUpsamplingReach));
  auto width = static_cast<JDIMENSION>(
      std::min(picture.shape.width, *window.left + window.size.width + kUpsamplingReach) - left);
  jpeg_crop_scanline(&info, &left, &width);  // widens them to whole blocks
  std::vector<JSAMPLE> inks(info.output_components == 4 ? 4 * width : 0);
  const auto read_rows = [&](Index first, Index end) {
    if (first > info.output_scanline) jpeg_skip_scanlines(&info, first - info.output_scanline);
    while (info.output_scanline < end) {
      JSAMPLE* row = picture.pixels.mutable_view().at<JSAMPLE>(info.output_scanline,
                                                               left * picture.shape.channels);
      JSAMPROW target = inks.empty() ? row : inks.data();
      jpeg_read_scanlines(&info, &target, 1);
      if (!inks.empty()) cmyk_to_rgb(inks.data(), width, row);
    }
  };
  read_rows(*window.top, *window.top + window.size.height);
  // Damage often shows only at the end, which libjpeg reads only for the sake of a row there.
  read_rows(picture.shape.height - 1, picture.shape.height);
}

}  // namespace

Decoded decode_jpeg(std::string_view file, const std::optional<Crop>& crop) {
  jpeg_error_mgr errors{};
  jpeg_progress_mgr progress{};
  jpeg_decompress_struct info{};
  info.err = jpeg_std_error(&errors);
  errors.error_exit = fail_jpeg;
  errors.emit_message = judge_message;
  progress.progress_monitor = limit_scans;
  const std::unique_ptr<jpeg_decompress_struct, void (*)(j_decompress_ptr)> end(
      &info, jpeg_destroy_decompress);
  jpeg_create_decompress(&info);
  info.progress = &progress;
  jpeg_mem_src(&info, unsigned_bytes(file), file.size());
  jpeg_save_markers(&info, JPEG_APP0 + 1, 0xffff);
  jpeg_read_header(&info, TRUE);
  if (info.out_color_space == JCS_UNKNOWN) throw FileError("a JPEG of an unknown colour space");

  const Size size{info.image_height, info.image_width};
  Decoded decoded{
      new_picture({size.height, size.width, info.num_components == 1 ? 1 : 3}, ElementType::uint8),
      orientation_of(info)};
  jpeg_start_decompress(&info);
  // libjpeg smooths a progressive file's blocks, and would do so differently at a crop's edge.
  const bool partly = crop && decoded.orientation == 1 && info.progressive_mode == FALSE;
  read_window(info, placed(partly ? *crop : Crop{size}, size), decoded.picture);
  jpeg_finish_decompress(&info);
  return decoded;
}

}  // namespace gpupca::io::detail
