#include <cmath>
#include <cstdint>

#include "core/base/random.hpp"
#include "cuda/grid.hpp"
#include "cuda/slices.hpp"

namespace gpupca::detail::cuda {
namespace {

constexpr int kUnit = Slices::kUnit;

// A source turns runs of entries into integers. It is oriented as they lie in memory.

struct ShiftedBytes {
  using Entry = std::uint8_t;
  static constexpr int kSlices = 1;
  static constexpr int kRun = kWide<Entry>;

  [[nodiscard]] __host__ __device__ const Grid<const Entry>& entries() const { return bytes; }
  template <int N>
  __host__ __device__ Run<std::int32_t, N> integers(const Run<Entry, N>& run, Index /*i*/,
                                                    Index /*j*/) const {
    Run<std::int32_t, N> out;
    GPUPCA_UNROLL
    for (int k = 0; k < N; ++k) out.at[k] = run.at[k] - 128;
    return out;
  }

  Grid<const Entry> bytes;
};

/// floor(entry + u), where u is 1/2, or uniform between 0 and 1.
template <class From, class Real>
struct Rounded {
  using Entry = From;
  static constexpr int kSlices = sizeof(Real) / 2;
  static constexpr int kRun = std::min(4, kWide<Entry>);  // more would not fit the registers
  static constexpr Real kLargest = 127 << (8 * kSlices - 8);

  [[nodiscard]] __host__ __device__ const Grid<const Entry>& entries() const { return a.raw; }
  template <int N>
  __host__ __device__ Run<std::int32_t, N> integers(const Run<Entry, N>& run, Index i,
                                                    Index j) const {
    const Run<Real, N> values = a.center(run, i, j);
    const std::uint64_t bits =
        is_random ? Random(0).after(first_draw + i * cols + j).next_bits() : 0;
    bool fits = true;
    Run<std::int32_t, N> out;
    GPUPCA_UNROLL
    for (int k = 0; k < N; ++k) {
      const auto draw = static_cast<std::uint16_t>(bits >> (16U * k));
      const Real u = is_random ? Real{0x1p-16} * (draw + Real{0.5}) : Real{0.5};
      fits = fits && std::abs(values.at[k]) < kLargest;
      out.at[k] = static_cast<std::int32_t>(std::floor(fits ? values.at[k] + u : 0));
    }
    if (!fits) overflow(0, 0) = 1;  // every writer writes the same
    return out;
  }

  CenteredGrid<From, Real> a;
  bool is_random;
  std::uint64_t first_draw;
  Index cols;
  Grid<std::int32_t> overflow;
};

/// A thread writes 16 summed entries of its columns: of N columns if the source's rows are summed,
/// and of one if its columns are.
template <class Source, bool kSumsRows, int N>
struct Slice {
  static constexpr int kSlices = Source::kSlices;
  static constexpr int kColumns = kSumsRows ? N : 1;  // NOLINT(bugprone-branch-clone): N may be 1
  static constexpr int kLoads = kSumsRows ? kUnit : kUnit / N;
  static constexpr int kBatch = std::min(kLoads, N == 1 ? 16 : 4);  // loads in flight
  /// Adding 128 to each digit leaves no borrows between them.
  static constexpr std::uint32_t kBias = 0x80808080U >> (32 - 8 * kSlices);
  /// Neighboring threads take this many units of the same columns, and so write whole sectors.
  static constexpr int kUnits = kSumsRows ? (N == 1 ? 2 : 4) : 1;

  Source source;
  Index rows;  // of the source
  Index cols;
  Index first;  // the source's first column in this launch
  Grid<std::uint32_t> out;

  __host__ __device__ void operator()(Index outer, Index inner) const {
    const Index top = kSumsRows ? (outer * kUnits + inner % kUnits) * kUnit : outer;
    const Index left = first + inner / kUnits * (kSumsRows ? N : kUnit);
    if (kSumsRows && top >= rows) return;
    // The padding reads the first entry again, and discards it.
    const bool is_padding = top >= rows || left >= cols;
    const Index i = is_padding ? 0 : top;
    const Index j = is_padding ? 0 : left;
    const int loads =
        is_padding
            ? 0
            : static_cast<int>(std::min(kSumsRows ? rows - top : (cols - left) / N, Index{kLoads}));
    const auto row = [&](int load) { return i + (kSumsRows && load < loads ? load : 0); };
    const auto col = [&](int load) { return j + (!kSumsRows && load < loads ? N * load : 0); };
    Run<std::uint32_t, 4> words[kColumns][kSlices] = {};
    GPUPCA_UNROLL
    for (int batch = 0; batch < kLoads; batch += kBatch) {
      Run<typename Source::Entry, N> runs[kBatch];
      GPUPCA_UNROLL
      for (int b = 0; b < kBatch; ++b)
        runs[b] = source.entries().template load<N>(row(batch + b), col(batch + b));
      GPUPCA_UNROLL
      for (int b = 0; b < kBatch; ++b) {
        const int load = batch + b;
        const auto found = source.integers(runs[b], row(load), col(load));
        const std::uint32_t mask = load < loads ? ~0U : 0;
        GPUPCA_UNROLL
        for (int k = 0; k < N; ++k) {
          const std::uint32_t digits = ((found.at[k] + kBias) ^ kBias) & mask;
          const int place = kSumsRows ? load : N * load + k;
          GPUPCA_UNROLL
          for (int s = 0; s < kSlices; ++s)
            words[kSumsRows ? k : 0][s].at[place / 4] |= (digits >> (8U * s) & 255U)
                                                         << (8U * (place % 4));
        }
      }
    }
    GPUPCA_UNROLL
    for (int c = 0; c < kColumns * kSlices; ++c) {
      out.store(kSlices * (kSumsRows ? left : top) + c, (kSumsRows ? top : left) / 4,
                words[c / kSlices][c % kSlices]);
    }
  }
};

/// make_source(a) is given `a`, or its transpose if that has the contiguous rows.
template <class MakeSource>
void slice(cudaStream_t stream, const Centered& a, const MakeSource& make_source, MutableView out) {
  const bool sums_rows = !lies_by_columns(a.raw);
  const Centered lines = sums_rows ? a : a.transposed();
  const auto source = make_source(lines);
  using Source = std::remove_const_t<decltype(source)>;
  const Grid<std::uint32_t> words = grid<std::uint32_t>(MutableView{
      out.data, ElementType::int32, out.rows, out.cols / 4, out.row_stride / 4, 1, out.memory});
  const Index rows = round_up(lines.rows(), kUnit);
  wide_then_rest<Source::kRun>(
      aligned(lines) ? lines.cols() / kUnit * kUnit : 0, round_up(lines.cols(), kUnit),
      [&](auto n, Index first, Index count) {
        if (sums_rows) {
          using Body = Slice<Source, true, n>;
          for_each_item(stream, divide_up(rows / kUnit, Body::kUnits), count / n * Body::kUnits,
                        Body{source, lines.rows(), lines.cols(), first, words});
        } else {
          for_each_item(stream, rows, count / kUnit,
                        Slice<Source, false, n>{source, lines.rows(), lines.cols(), first, words});
        }
      });
}

}  // namespace

Slices::Slices(Pool& pool, cudaStream_t stream, MatrixView bytes) : Slices(pool, 1, bytes) {
  const auto source = [](const Centered& lines) {
    return ShiftedBytes{grid<std::uint8_t>(lines.raw)};
  };
  slice(stream, {bytes}, source, memory_.view());
}

Slices::Slices(Pool& pool, cudaStream_t stream, const Centered& a,
               std::optional<std::uint64_t> seed, MutableView overflow)
    : Slices(pool, a.raw.type == ElementType::float64 ? 4 : 2, a.raw) {
  const auto run = [&](auto from, auto real) {
    using From = decltype(from);
    using Real = decltype(real);
    const auto source = [&](const Centered& lines) {
      return Rounded<From, Real>{CenteredGrid<From, Real>(lines), seed.has_value(),
                                 seed.value_or(0) * a.cols(), lines.cols(),
                                 grid<std::int32_t>(overflow)};
    };
    slice(stream, a, source, memory_.view());
  };
  if (a.raw.type == ElementType::uint16) {
    run(std::uint16_t{}, float{});
  } else {
    with_real_type(a.raw.type, [&](auto real) { run(real, real); });
  }
}

// Each panel reads and writes the whole result, so deep panels are fast.
Index Slices::panel_depth(const Pool& pool, Index row_bytes) {
  constexpr Index kPanelBytes = Index{512} << 20;
  const Index depth = std::min(kMaxByteDepth, pool.budget(2 * kPanelBytes) / 2 / row_bytes);
  const Index multiple = depth >= 128 ? 128 : kUnit;  // rows of whole cache lines
  return std::max<Index>(kUnit, depth / multiple * multiple);
}

}  // namespace gpupca::detail::cuda
