#include "io/array/integer_rounding.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpupca/error.hpp"

namespace gpupca::io::detail {

void IntegerRounding::add(long double exact) {
  min_ = std::min(min_, exact);
  max_ = std::max(max_, exact);
  error_ = std::max(error_, std::abs(exact - static_cast<double>(exact)));
}

void IntegerRounding::require_negligible(const std::string& feature) const {
  if (error_ == 0 || max_ == min_ || error_ <= 1e-12 * (max_ - min_)) return;
  throw FileError(
      fmt::format("{} has integers beyond 2^53, which float64 would round by {:.0f} in a range of "
                  "{:.0f}; subtract {:.0f} from it first",
                  feature, error_, max_ - min_, min_));
}

void require_negligible_rounding(const StoredArray& array, Axis samples) {
  if ((array.kind != 'i' && array.kind != 'u') || array.item_size != 8 || array.shape.size() < 2)
    return;
  const Index count = std::ssize(array.bytes.view) / 8;
  const auto for_each_entry = [&](const auto& visit) {
    constexpr Index kBlock = 1 << 17;
    const char* const entries = array.bytes.view.data();
    for (Index first = 0; first < count; first += kBlock) {
      const Index end = std::min(count, first + kBlock);
      for (Index i = first; i < end; ++i) visit(i, array.bits_at(i));
      if (!array.bytes.mapping.empty()) array.bytes.drop(entries + 8 * first, entries + 8 * end);
    }
  };
  // Adding 2^53 moves the integers that float64 holds to below 2^54.
  const std::uint64_t shift = array.kind == 'i' ? std::uint64_t{1} << 53U : 0;
  std::uint64_t all_bits = 0;
  for_each_entry([&](Index, std::uint64_t bits) { all_bits |= bits + shift; });
  if (all_bits >> (array.kind == 'i' ? 54U : 53U) == 0) return;

  const Index rows = samples == Axis::rows ? array.shape.front() : array.shape.back();
  const bool rows_are_together = (samples == Axis::rows) != array.fortran_order;
  std::vector<IntegerRounding> features(count / rows);
  for_each_entry([&](Index i, std::uint64_t bits) {
    features[rows_are_together ? i % std::ssize(features) : i / rows].add(
        array.kind == 'i' ? static_cast<std::int64_t>(bits) : static_cast<long double>(bits));
  });
  for (std::size_t j = 0; j < features.size(); ++j)
    features[j].require_negligible(fmt::format("feature {}", j + 1));
}

}  // namespace gpupca::io::detail
