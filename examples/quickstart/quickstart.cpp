// Fits readings of 200 sensors that three causes drive, and finds the reading that does not belong.

#include <algorithm>
#include <cmath>
#include <gpupca/gpupca.hpp>
#include <iostream>
#include <random>
#include <vector>

namespace {

constexpr int kSamples = 1000;
constexpr int kSensors = 200;

std::vector<float> make_readings() {
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::vector<float> readings;
  for (int i = 0; i < kSamples; ++i) {
    const double level = normal(random);
    const double slow = normal(random);
    const double fast = normal(random);
    for (int j = 0; j < kSensors; ++j) {
      const double signal = level + slow * std::sin(0.05 * j) + fast * std::cos(0.4 * j);
      readings.push_back(static_cast<float>(signal + 0.1 * normal(random)));
    }
  }
  readings[123 * kSensors + 7] += 5;
  return readings;
}

}  // namespace

int main() try {
  const std::vector<float> readings = make_readings();
  const gpupca::MatrixView data = gpupca::row_major(readings.data(), kSamples, kSensors);

  const gpupca::Context context;  // keep one for all your fits
  const gpupca::Model model =
      gpupca::fit(context, data, {.components = gpupca::Components::variance(0.95)});

  double share = 0;
  for (const double ratio : model.explained_variance_ratio()) share += ratio;
  std::cout << model.n_components() << " components explain " << 100 * share << "%\n"
            << model.report().reason << '\n';

  const gpupca::Matrix scores = model.transform(data);
  std::cout << "the first sample's first score is " << scores(0, 0) << '\n';

  const std::vector<double> errors = model.reconstruction_error(data);
  std::cout << "the worst fit is sample "
            << std::max_element(errors.begin(), errors.end()) - errors.begin() << '\n';
} catch (const gpupca::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
