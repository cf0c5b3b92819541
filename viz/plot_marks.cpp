#include "viz/plot_marks.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace gpupca::io::detail {

std::vector<double> round_ticks(double least, double most, double least_step) {
  const double rough = most > least ? (most - least) / 7 : 1;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double factor = rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10;
  const double step = std::max(power * factor, least_step);
  const double first = std::ceil(least / step);
  std::vector<double> ticks;
  for (int i = 0; i < 12 && (first + i) * step <= most + 1e-9 * step; ++i)
    ticks.push_back((first + i) * step + 0.0);  // never -0
  return ticks;
}

std::vector<std::string> commonest(const std::vector<std::string>& labels, std::size_t most) {
  std::map<std::string, std::size_t> counts;
  for (const std::string& label : labels) ++counts[label];
  std::vector<std::string> distinct;
  distinct.reserve(counts.size());
  for (const auto& entry : counts) distinct.push_back(entry.first);
  std::stable_sort(distinct.begin(), distinct.end(),
                   [&](const auto& a, const auto& b) { return counts[a] > counts[b]; });
  distinct.resize(std::min(distinct.size(), most));
  return distinct;
}

}  // namespace gpupca::io::detail
