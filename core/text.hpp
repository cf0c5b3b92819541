#pragma once

#include <array>
#include <locale>
#include <sstream>
#include <string>

namespace gpupca {

/// The arguments one after another, as a stream prints them.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  stream.precision(4);
  (stream << ... << parts);
  return stream.str();
}

/// A size such as "1.5 GiB".
inline std::string bytes_text(double bytes) {
  constexpr std::array kUnits = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < kUnits.size(); ++unit) bytes /= 1024;
  return text(bytes, ' ', kUnits[unit]);
}

}  // namespace gpupca
