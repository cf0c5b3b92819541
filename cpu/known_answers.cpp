#include "cpu/known_answers.hpp"

#include <cmath>

#include "cpu/cpu_backend.hpp"
#include "cpu/scratch.hpp"

namespace gpupca::detail::cpu {
namespace {

constexpr Index kCheckedRows = 38;
constexpr Index kCheckedCols = 35;

/// Runs of 0 and 255, so that neighbors reach both ends of a pair's range.
int extreme_byte(Index i, Index j) { return (i / 3 + j / 2) % 3 == 0 ? 0 : 255; }

/// Whether found(i, j) is the sum over t of term(t, i, j), for j <= i < count, to a relative
/// tolerance.
template <class Term>
bool sums_to(MatrixView found, Index count, Index terms, double tolerance, const Term& term) {
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j <= i; ++j) {
      double sum = 0;
      for (Index t = 0; t < terms; ++t) sum += term(t, i, j);
      if (!(std::abs(found(i, j) - sum) <= tolerance * std::abs(sum))) return false;
    }
  }
  return true;
}

}  // namespace

Kernels with_checked_integers(Kernels kernels) {
  if (kernels.bytes.dots == nullptr) return kernels;
  const ScratchScope uncounted(nullptr);
  const Scratch<std::uint8_t> bytes(kCheckedRows, kCheckedCols);
  for (Index i = 0; i < kCheckedRows * kCheckedCols; ++i)
    bytes[i / kCheckedCols][i % kCheckedCols] = extreme_byte(i / kCheckedCols, i % kCheckedCols);
  const Scratch<std::int32_t> exact(kCheckedCols, kCheckedCols);
  const Scratch<double> rounded(kCheckedCols, kCheckedCols);
  const Scratch<float> thin(2, kCheckedRows);
  for (const MutableView out : {exact.view(), rounded.view(), thin.view()}) zero_rows(out);

  CpuBackend backend(1, kernels);
  backend.byte_syrk(bytes.view(), exact.view());
  backend.rounded_syrk({bytes.view()}, std::nullopt, rounded.view());
  const std::vector<std::int16_t> weights(kCheckedRows, -32767);
  const float step = 1;
  kernels.bytes.dots(bytes.const_rows(), {weights.data(), 1, 0}, {&step, 1, 0}, kCheckedCols,
                     {thin[0], 1, 0});
  kernels.bytes.combine(bytes.const_rows(), {weights.data(), 1, 0}, {&step, 1, 0}, kCheckedCols,
                        {thin[1], 1, 0}, 0);

  const auto column = [&](Index row) {
    return strided(thin[row], kCheckedCols, kCheckedCols, 1, 0);
  };
  const bool holds =
      sums_to(exact.view(), kCheckedCols, kCheckedRows, 0,
              [](Index t, Index i, Index j) {
                return (extreme_byte(t, i) - 128) * (extreme_byte(t, j) - 128);
              }) &&
      sums_to(rounded.view(), kCheckedCols, kCheckedRows, 0,
              [](Index t, Index i, Index j) { return extreme_byte(t, i) * extreme_byte(t, j); }) &&
      sums_to(column(0), kCheckedCols, kCheckedCols, 1e-6,
              [](Index t, Index i, Index) { return -32767 * extreme_byte(i, t); }) &&
      sums_to(column(1), kCheckedCols, kCheckedRows, 1e-6,
              [](Index t, Index i, Index) { return -32767 * extreme_byte(t, i); });
  if (!holds) kernels.bytes = {};
  return kernels;
}

}  // namespace gpupca::detail::cpu
