#include "core/data/grid.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/backend/backend.hpp"
#include "core/base/random.hpp"

namespace gpupca::detail {
namespace {

/// Random entries, ascending.
std::vector<double> sorted_sample(MatrixView host, Index count) {
  std::vector<double> sample(count);
  Random random(0);
  const auto below = [&](Index end) {
    return static_cast<Index>(to_double(end) * (random.next() + 1) / 2);
  };
  with_real_type(host.type, [&]<class T>(T) {
    for (double& value : sample) {
      const Index row = below(host.rows);
      value = *host.at<T>(row, below(host.cols));
    }
  });
  std::ranges::sort(sample);
  return sample;
}

/// The common divisor of the gaps between ascending values, where a gap below `blur` is rounding.
/// The smallest gap is a first estimate, which each larger one improves.
double common_step(const std::vector<double>& values, double blur) {
  std::vector<double> gaps(values.size());
  std::adjacent_difference(values.begin(), values.end(), gaps.begin());
  gaps[0] = 0;
  std::erase_if(gaps, [&](double gap) { return gap <= blur; });
  std::ranges::sort(gaps);
  double length = 0;
  double steps = 0;
  for (const double gap : gaps) {
    steps += steps == 0 ? 1 : std::round(gap * steps / length);
    length += gap;
  }
  return steps == 0 ? 0 : length / steps;
}

/// The least-squares line through the values and their places on a rough grid.
Grid fitted_to(const std::vector<double>& values, const Grid& rough) {
  double places = 0;
  double squares = 0;
  double errors = 0;
  double products = 0;
  for (const double value : values) {
    const double place = std::round((value - rough.origin) / rough.step);
    const double error = std::fma(-place, rough.step, value - rough.origin);
    places += place;
    squares += place * place;
    errors += error;
    products += place * error;
  }
  const double count = to_double(std::ssize(values));
  const double slope = (products - places * errors / count) / (squares - places * places / count);
  return {rough.origin + (errors - slope * places) / count, rough.step + slope};
}

}  // namespace

double Grid::nearest(double value) const {
  return std::fma(std::round((value - origin) / step), step, origin);
}

std::optional<Grid> guess_grid(MatrixView host) {
  if (!is_floating_point(host.type)) return Grid();
  if (!is_real(host.type)) return std::nullopt;  // 16-bit floats are too coarse to stay on one
  const std::vector<double> sample = sorted_sample(host, 512);
  if (std::ranges::all_of(sample, [](double value) { return value == std::round(value); }))
    return Grid();
  const double blur = 8 * epsilon_of(host.type) * std::max(-sample.front(), sample.back());
  const double step = common_step(sample, blur);
  if (!(step > 8 * blur && sample.back() - sample.front() < 0x1p16 * step)) return std::nullopt;
  const Grid grid = fitted_to(sample, {sample.front(), step});
  const auto is_on = [&](double value) { return std::abs(value - grid.nearest(value)) <= blur; };
  return std::ranges::all_of(sample, is_on) ? std::optional(grid) : std::nullopt;
}

}  // namespace gpupca::detail
