#include "bench/face_like.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "core/base/random.hpp"

namespace gpupca::bench {
namespace {

constexpr double kSpread = 40;

/// Each Haar wavelet's height, for a coefficient of deviation (i + 1)^-decay. Wavelet 0 is
/// constant.
std::vector<double> wavelet_heights(std::size_t length, double decay) {
  std::vector<double> heights(length);
  double variance = 0;
  for (std::size_t i = 0; i < length; ++i) {
    const double deviation = std::pow(static_cast<double>(i + 1), -decay);
    heights[i] = deviation * std::sqrt(std::max<std::size_t>(1, std::bit_floor(i)));
    variance += deviation * deviation / 3;  // of a uniform number
  }
  for (double& height : heights) height *= kSpread / std::sqrt(variance);
  return heights;
}

/// The inverse Haar transform of random coefficients, in place from the coarsest level.
void draw_sample(const std::vector<double>& heights, Random random, std::vector<double>& sample) {
  sample[0] = 128 + heights[0] * random.next();
  for (std::size_t cells = 1; cells < sample.size(); cells *= 2) {
    for (std::size_t cell = cells; cell-- > 0;) {
      const double level = sample[cell];
      const double step = heights[cells + cell] * random.next();
      sample[2 * cell] = level + step;
      sample[2 * cell + 1] = level - step;
    }
  }
}

}  // namespace

void fill_face_like(MutableView out, bool flat) {
  const std::vector<double> heights =
      wavelet_heights(std::bit_ceil<std::size_t>(out.cols), flat ? 0 : 0.6);
  with_element_type(out.type, [&]<class T>(T) {
#pragma omp parallel
    {
      std::vector<double> sample(heights.size());
#pragma omp for
      for (Index i = 0; i < out.rows; ++i) {
        draw_sample(heights, Random(static_cast<std::uint64_t>(i) << 32U), sample);
        std::transform(sample.begin(), sample.begin() + out.cols, out.at<T>(i), [](double value) {
          return static_cast<T>(std::is_integral_v<T> ? std::clamp(value, 0.0, 255.0)
                                                      : value / 255);
        });
      }
    }
  });
}

}  // namespace gpupca::bench
