#include "tests/support/hard_data.hpp"

#include <cmath>

#include "core/base/arithmetic.hpp"

namespace gpupca::test {

std::vector<std::pair<std::string, Stored>> hard_data(Index rows, Index cols) {
  const Table noise = gaussian(rows, cols, 1);
  std::vector<std::pair<std::string, Stored>> sets;
  const auto add = [&](const char* name, ElementType type, const auto& entry) {
    sets.emplace_back(name, Stored(tabulate(rows, cols, entry), type));
  };
  sets.emplace_back("bytes", Stored(pixels(rows, cols, 2), ElementType::uint8, Layout::columns));
  add("offset", ElementType::float32, [&](Index i, Index j) { return 1e4 + noise(i, j); });
  add("tiny spread", ElementType::float64,
      [&](Index i, Index j) { return 1e5 + 1e-5 * noise(i, j); });
  add("drift", ElementType::float32, [&](Index i, Index j) {
    return noise(i, j) + 30 * to_double(j % 3) * to_double(i) / to_double(rows);
  });
  add("constant and duplicate", ElementType::float64,
      [&](Index i, Index j) { return j % 4 == 0 ? 0.1 : noise(i, j % 7); });
  const Index rank = std::min(rows - 1, cols);
  sets.emplace_back("steep",
                    Stored(planted(rows, cols, power_law(rank, 7), 3), ElementType::float64));
  return sets;
}

}  // namespace gpupca::test
