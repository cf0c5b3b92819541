// Signed integers of 8 and 16 bits, floats of 16 bits, and booleans.

#include "tests/pca/accuracy_fixture.hpp"

namespace gpupca::test {
namespace {

constexpr std::array kNarrowTypes = {ElementType::int8, ElementType::int16, ElementType::float16,
                                     ElementType::bfloat16};

/// Holds each bit pattern of a format with this many bits of fraction against its definition.
template <class Half>
void check_every_number(int fraction_bits) {
  const int top = (1 << (15 - fraction_bits)) - 1;
  const auto value_of = [&](int bits) {
    const int exponent = bits >> fraction_bits;
    const int fraction = bits - (exponent << fraction_bits);
    return std::ldexp(fraction + (exponent > 0 ? 1 << fraction_bits : 0),
                      std::max(exponent, 1) - top / 2 - fraction_bits);
  };
  const int infinity = top << fraction_bits;
  for (int bits = 0; bits < infinity; ++bits) {
    ASSERT_EQ(std::bit_cast<Half>(static_cast<std::uint16_t>(bits + 0x8000)), -value_of(bits));
    const auto tie = static_cast<float>((value_of(bits) + value_of(bits + 1)) / 2);
    ASSERT_EQ(Half(std::nextafter(tie, 0.0F)).bits, bits);
    ASSERT_EQ(Half(tie).bits, bits + bits % 2);
    ASSERT_EQ(Half(-std::nextafter(tie, INFINITY)).bits, bits + 0x8001);
  }
  EXPECT_EQ(float{Half(-INFINITY)}, -INFINITY);
  EXPECT_TRUE(std::isnan(float{Half(NAN)}));
}

TEST(HalfPrecision, EveryNumberConvertsBothWays) {
  check_every_number<Float16>(10);
  check_every_number<BFloat16>(7);
}

/// Negative and positive, and with fractions where the type has them.
Stored signed_pixels(Index rows, Index cols, ElementType type, Layout layout) {
  const double largest = type == ElementType::int8 ? 255 : 4095;
  const double step = is_floating_point(type) ? 0.0123 : 1;
  return {changed(pixels(rows, cols, 5, largest),
                  [&](double entry, Index) { return (entry - (largest + 1) / 2) * step; }),
          type, layout};
}

TEST_P(Accuracy, NarrowTypes) {
  for (const ElementType type : kNarrowTypes) {
    check(signed_pixels(130, 48, type, Layout::rows), {5});
    check(signed_pixels(32, 90, type, Layout::columns), {32}, true);
    const Stored tall = signed_pixels(2500, 128, type, Layout::rows);
    const Model model = fit_in_place(tall, {.components = 6, .solver = Solver::covariance});
    EXPECT_TRUE(Reference(tall).holds_for(model)) << name_of(type);
    EXPECT_EQ(model.components().type(), ElementType::float32);
    const Matrix wide(tall, ElementType::float32);
    EXPECT_EQ(largest_difference(model.transform(tall), model.transform(wide)), 0);
  }
}

TEST_P(Accuracy, NarrowTypesInAnAccumulator) {
  for (const ElementType type : kNarrowTypes) {
    const Stored data = signed_pixels(60, 9, type, Layout::rows);
    Accumulator accumulator(context());
    accumulator.add(data);
    EXPECT_TRUE(Reference(data).holds_for(accumulator.finish())) << name_of(type);
    if (!is_floating_point(type)) continue;
    const Stored gap(tabulate(2, 9, [](Index i, Index j) { return i == 1 && j == 4 ? NAN : 1; }),
                     type);
    EXPECT_TRUE(throws<InputError>("row 1, column 4", [&] { accumulator.add(gap); }));
    EXPECT_TRUE(throws<InputError>("row 1, column 4", [&] { fit(context(), gap); }));
  }
}

TEST_P(Accuracy, Booleans) {
  const std::array entries = {true, false, false, false};
  EXPECT_EQ(fit(context(), row_major(entries.data(), 4, 1)).explained_variance()[0], 0.25);
}

}  // namespace
}  // namespace gpupca::test
