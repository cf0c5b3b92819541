#pragma once

#include <fmt/format.h>

#include "gpupca/error.hpp"
#include "gpupca/io/data.hpp"

namespace gpupca::io::detail {

/// Larger images are refused before they are decoded.
inline constexpr Index kMaxImagePixels = Index{1} << 26;

inline void require_within_limit(Size size) {
  if (size.height < 1 || size.width < 1 || size.height > kMaxImagePixels / size.width) {
    throw FileError(
        fmt::format("an image of {} x {} pixels is empty or beyond the limit of {} pixels",
                    size.height, size.width, kMaxImagePixels));
  }
}

}  // namespace gpupca::io::detail
