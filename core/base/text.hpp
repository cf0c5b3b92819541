#pragma once

#include <array>
#include <charconv>
#include <string>
#include <type_traits>

#include "core/base/detail.hpp"

namespace gpupca::detail {

/// The arguments one after another; reals have 4 digits.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string all;
  const auto append = [&]<class Part>(const Part& part) {
    if constexpr (std::is_floating_point_v<Part>) {
      std::array<char, 32> digits{};
      all.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), part,
                                              std::chars_format::general, 4)
                                    .ptr);
    } else if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>) {
      all += std::to_string(part);
    } else {
      all += part;
    }
  };
  (append(parts), ...);
  return all;
}

/// A size such as "1.5 GiB".
inline std::string bytes_text(double bytes) {
  constexpr std::array kUnits = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return text(bytes, ' ', kUnits[unit]);
}

}  // namespace gpupca::detail
