// The cross-product of data that is rounded to 16-bit integers.
//
// A slab's sums stay within int32 if no column of it has a norm above 2^15.5, by the Cauchy-Schwarz
// inequality. So slabs are as deep as the data's size allows.

#include <cmath>

#include "cpu/cpu_backend.hpp"
#include "cpu/products/packed_panel.hpp"

namespace gpupca::detail::cpu {
namespace {

constexpr double kMostNorm = 46300;  // rounding adds at most the root of the depth
constexpr Index kMostDepth = 2 * kPackedGroups;
constexpr Index kLeastDepth = 32;

/// Adds rows that 16 bits cannot hold, in floating point.
void add_unfit_rows(CpuBackend& backend, const Centered& a, bool to_nearest,
                    MutableView symmetric) {
  if (!to_nearest) {  // they need no rounding at all
    const Scratch<float> terms(a.terms.rows, a.terms.cols);
    const Scratch<float> sum(a.cols(), a.cols());
    if (!a.terms.empty()) backend.convert({a.terms}, terms.view());
    backend.zero(sum.view());
    backend.syrk(a.with_terms(terms.view()), sum.view());
    return backend.accumulate(sum.view(), symmetric);
  }
  const Scratch<double> rounded(kPackedGroups, a.cols());
  for (Index first = 0; first < a.rows(); first += kPackedGroups) {
    const MutableView rows = rounded.view().row_range(0, std::min(kPackedGroups, a.rows() - first));
    backend.convert(a.row_range(first, rows.rows), rows);
    for (Index i = 0; i < rows.rows; ++i) {
      for (Index j = 0; j < rows.cols; ++j) rounded[i][j] = std::nearbyint(rounded[i][j]);
    }
    backend.syrk({rows}, symmetric);
  }
}

/// Calls unfit(first, count) for the rows that it leaves out.
template <class Unfit>
void add_rounded(const ShortKernels& kernels, int parts, const Centered& a,
                 std::optional<std::uint64_t> seed, MutableView symmetric, const Unfit& unfit) {
  const Index most_rows = kMostDepth * slabs_per_panel(parts, slab_bytes<std::int32_t>(a.cols()));
  const PackedPanel panel(kernels.packed, a.cols(), most_rows / 2 + most_rows / kLeastDepth);
  std::vector<float> norms(parts);
  for (Index first = 0, depth = kMostDepth; first < a.rows();) {
    const Index rows = std::min(most_rows / depth * depth, a.rows() - first);
    run_parts(parts, [&](int part) {
      norms[part] = 0;
      panel.pack(a.row_range(first, rows), depth, part, parts,
                 [&](const Centered& piece, std::int32_t* strips, Index id) {
                   std::optional<Random> random;
                   if (seed) random.emplace((*seed + first) * 0x1000003 + id);
                   norms[part] = std::max(norms[part], kernels.round(piece, random, strips));
                 });
    });
    const double norm = std::ranges::max(norms);
    const bool fits = norm <= kMostNorm;
    const bool is_hopeless = !fits && (depth == kLeastDepth || std::isinf(norm));
    if (fits) panel.multiply(panel, rows, depth, true, parts, symmetric);
    if (is_hopeless) unfit(first, rows);
    if (fits || is_hopeless) first += rows;
    if (std::isinf(norm)) continue;
    // The depth at which slabs like these would fit with a margin.
    const double likely = to_double(depth) * squared(0.92 * kMostNorm / std::max(norm, 1.0));
    depth =
        std::clamp(static_cast<Index>(likely) / kLeastDepth * kLeastDepth, kLeastDepth, kMostDepth);
  }
}

}  // namespace

void CpuBackend::rounded_syrk(const Centered& a, std::optional<std::uint64_t> seed,
                              MutableView symmetric) {
  const ScratchScope scope(meter_);
  const Scratch<float> terms(a.terms.rows, a.terms.cols);
  if (!a.terms.empty()) convert({a.terms}, terms.view());
  const Centered single = a.with_terms(terms.view());
  const auto add = [&](int parts, Index first, Index count, MutableView sum) {
    CpuBackend own(parts, kernels_);
    own.count_scratch_in(meter_);
    add_rounded(kernels_.rounded, parts, single.row_range(first, count),
                seed ? std::optional(*seed + first) : std::nullopt, sum,
                [&](Index row, Index rows) {
                  add_unfit_rows(own, a.row_range(first + row, rows), !seed, sum);
                });
  };
  share_cross_product<std::int32_t, double>(
      threads_for_flops(to_double(a.rows()) * squared(to_double(a.cols())) / 2), a.rows(),
      symmetric, add);
}

}  // namespace gpupca::detail::cpu
