// Draws cartoon faces from a fixed seed, for trying gpupca without a data set.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iostream>

#include "core/base/random.hpp"
#include "gpupca/io.hpp"

namespace {

using gpupca::Index;
using gpupca::Random;

constexpr gpupca::io::ImageShape kShape{80, 64};
constexpr int kPeople = 40;
constexpr int kPosesEach = 10;

/// What stays the same between a person's pictures. Lengths are in half picture widths.
struct Person {
  double width, height, skin, hair, hairline, eye_gap, eye_level, nose, mouth_width, beard;
};

struct Pose {
  double turn, nod, light, smile, eye_opening;
};

Person random_person(Random& random) {
  const auto about = [&](double middle, double reach) { return middle + reach * random.next(); };
  return {about(0.72, 0.1),   about(1.0, 0.08),
          about(0.62, 0.2),   about(0.3, 0.25),
          about(-0.62, 0.15), about(0.3, 0.05),
          about(-0.15, 0.06), about(0.25, 0.07),
          about(0.26, 0.07),  std::max(0.0, about(0, 0.6))};
}

Pose random_pose(Random& random) {
  return {0.07 * random.next(), 0.04 * random.next(), 0.3 * random.next(),
          0.4 + 1.4 * random.next(), 0.055 + 0.02 * random.next()};
}

/// 1 inside an ellipse about the origin and 0 outside, with a soft edge.
double inside(double x, double y, double half_width, double half_height) {
  const double distance =
      (std::hypot(x / half_width, y / half_height) - 1) * std::min(half_width, half_height);
  return 1 / (1 + std::exp(distance / 0.015));
}

double brightness(const Person& person, const Pose& pose, double x, double y) {
  double level = 0.15;
  const auto paint = [&](double coverage, double tone) { level += coverage * (tone - level); };
  const double head = inside(x, y, person.width, person.height);
  paint(inside(x, y + 0.15, person.width + 0.08, person.height), person.hair);
  paint(head / (1 + std::exp((person.hairline + 0.5 * x * x - y) / 0.04)),
        person.skin * (1 - 0.4 * x * x));
  const double u = x - pose.turn;
  const double v = y - pose.nod;
  paint(head * person.beard * inside(u, v - 0.8, 0.6, 0.42), person.hair / 2);
  const double from_eye = std::abs(u) - person.eye_gap;
  paint(inside(from_eye, v - person.eye_level, 0.14, pose.eye_opening), 0.9);
  paint(inside(from_eye, v - person.eye_level, 0.06, pose.eye_opening), 0.08);
  paint(inside(from_eye, v - person.eye_level + 0.17 - from_eye * from_eye, 0.17, 0.03),
        person.hair / 2);
  paint(0.25 * inside(u, v - person.nose + 0.17, 0.05, 0.2), 1);
  paint(0.5 * inside(u, v - person.nose - 0.03, 0.12, 0.04), 0.15);
  paint(0.8 * inside(u, v - 0.58 + pose.smile * u * u, person.mouth_width, 0.05), 0.18);
  return level * (1 + pose.light * x);
}

gpupca::io::Picture draw(const Person& person, const Pose& pose, Random& random) {
  gpupca::io::Picture picture{kShape, {gpupca::ElementType::uint8, kShape.height, kShape.width}};
  const double half = static_cast<double>(kShape.width) / 2;
  for (Index row = 0; row < kShape.height; ++row) {
    for (Index col = 0; col < kShape.width; ++col) {
      const double x = (static_cast<double>(col) + 0.5) / half - 1;
      const double y = (static_cast<double>(row) - static_cast<double>(kShape.height) / 2) / half;
      const double level = brightness(person, pose, x, y) + 0.02 * random.next();
      *picture.pixels.mutable_view().at<std::uint8_t>(row, col) =
          static_cast<std::uint8_t>(255 * std::clamp(level, 0.0, 1.0));
    }
  }
  return picture;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: gpupca-synthetic-faces FOLDER\n";
    return 2;
  }
  Random random(1);
  for (int who = 0; who < kPeople; ++who) {
    const std::filesystem::path folder =
        std::filesystem::path(argv[1]) / fmt::format("person{:02}", who);
    std::filesystem::create_directories(folder);
    const Person person = random_person(random);
    for (int pose = 0; pose < kPosesEach; ++pose) {
      gpupca::io::save_png(folder / fmt::format("{}.png", pose),
                           draw(person, random_pose(random), random));
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
