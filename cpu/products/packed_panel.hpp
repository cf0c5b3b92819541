#pragma once

#include <atomic>
#include <numeric>

#include "cpu/scratch.hpp"

/// How threads share a large product. A *slab* is as many rows of an operand as one call of the
/// kernel sums over, and a *panel* is the slabs that are packed between two barriers.
namespace gpupca::detail::cpu {

inline constexpr Index kBlockBytes = 384 << 10;  // of strips, which stay in the second-level cache

/// The bytes of a packed slab with this many columns.
template <class Word>
Index slab_bytes(Index cols) {
  return (cols + 16) * kPackedGroups * Index{sizeof(Word)};
}

/// The slabs in a panel. The result passes through memory once for each panel, so that with more
/// threads, which bring no more bandwidth, panels are deeper.
inline Index slabs_per_panel(int parts, Index bytes_per_slab) {
  return parts_that_fit(std::min(parts, 8), bytes_per_slab);
}

template <class Word, class Sum = Word>
class PackedPanel {
 public:
  /// With room for `lines` lines in each column, the slabs' starting values included.
  PackedPanel(const PackedKernels<Word, Sum>& kernels, Index cols, Index lines)
      : kernels_(kernels),
        padded_cols_(round_up(cols, kernels.width)),
        words_(1, padded_cols_ * lines) {}

  /// Packs one part's share of `rows`, as slabs of `depth`. Calls pack(piece, strips, id) for each
  /// piece of a slab, where `id` tells it from the panel's other pieces.
  template <class Pack>
  void pack(const Centered& rows, Index depth, int part, int parts, const Pack& pack) const {
    const Index slabs = divide_up(rows.rows(), depth);
    const int cuts = parts / static_cast<int>(std::gcd(Index{parts}, slabs));
    const auto [begin, items] = part_of(slabs * cuts, part, parts);
    for (Index id = begin; id < begin + items; ++id) {
      const Index row = id / cuts * depth;
      const Index count = std::min(depth, rows.rows() - row);
      const auto [first, cols] =
          part_of(rows.cols(), static_cast<int>(id % cuts), cuts, kernels_.width);
      if (cols == 0) continue;
      pack(rows.row_range(row, count).col_range(first, cols),
           slab(id / cuts, depth) + first * (groups_of(count) + 1), id);
    }
  }

  /// The same with the kernels' own packing.
  void pack(const Centered& rows, Index depth, int part, int parts) const {
    pack(rows, depth, part, parts, [&](const Centered& piece, Word* strips, Index /*id*/) {
      kernels_.pack(piece, groups_of(piece.rows()), strips);
    });
  }

  /// out += this' right, over `rows` rows that both have packed as slabs of `depth`. The threads
  /// take square blocks as they come, which changes no sum.
  void multiply(const PackedPanel& right, Index rows, Index depth, bool is_lower, int parts,
                MutableView out) const {
    Index side = kBlockBytes / kPackedGroups / sizeof(Word);
    const Index enough = parts == 1 ? 0 : (is_lower ? 24 : 12) * parts;  // for an even load
    const auto blocks = [&] { return divide_up(out.rows, side) * divide_up(out.cols, side); };
    if (rows > depth) side /= 2;  // a block of the result has to stay in the cache too
    while (side > 48 && blocks() < enough) side /= 2;
    const Index across = divide_up(out.cols, side);
    std::atomic<Index> left = blocks();
    run_parts(parts, [&](int /*part*/) {
      for (Index at = --left; at >= 0; at = --left) {
        const Index row = at / across * side;
        const Index col = at % across * side;
        if (is_lower && col > row) continue;
        const Block block{row, std::min(out.rows, row + side), col, std::min(out.cols, col + side),
                          is_lower};
        for (Index i = 0; i * depth < rows; ++i) {
          kernels_.multiply(slab(i, depth), right.slab(i, depth),
                            groups_of(std::min(depth, rows - i * depth)), block, rows_of<Sum>(out));
        }
      }
    });
  }

  [[nodiscard]] Word* slab(Index index, Index depth) const {
    return words_[0] + index * padded_cols_ * (groups_of(depth) + 1);
  }

 private:
  [[nodiscard]] Index groups_of(Index rows) const { return divide_up(rows, kernels_.group); }

  const PackedKernels<Word, Sum>& kernels_;
  Index padded_cols_;
  Scratch<Word> words_;
};

/// Calls add(parts, first, count, sum) so that together the calls add the cross-product of `rows`
/// rows to `symmetric`. A small result has too few blocks to share, so each thread sums its own
/// rows.
template <class Word, class Sum, class Add>
void share_cross_product(int parts, Index rows, MutableView symmetric, const Add& add) {
  const Index order = symmetric.rows;
  constexpr Index kMostOwnBytes = 4 << 20;
  if (order * order * Index{sizeof(Sum)} > kMostOwnBytes || rows < 2 * order * parts ||
      parts_that_fit(parts, bytes_per_sum(symmetric) + slab_bytes<Word>(order)) < parts)
    return add(parts, 0, rows, symmetric);
  add_parts<Sum>(parts, symmetric, [&](int part, MutableView sum) {
    const auto [first, count] = part_of(rows, part, parts, 4);
    add(1, first, count, sum);
  });
}

}  // namespace gpupca::detail::cpu
