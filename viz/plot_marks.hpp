#pragma once

#include <string>
#include <vector>

/// What the plots on a page and in a picture have in common.
namespace gpupca::io::detail {

/// About six multiples of 1, 2 or 5 times a power of ten, at least `least_step` apart.
std::vector<double> round_ticks(double least, double most, double least_step = 0);

/// The distinct labels, commonest first, and no more than `most` of them.
std::vector<std::string> commonest(const std::vector<std::string>& labels, std::size_t most);

}  // namespace gpupca::io::detail
