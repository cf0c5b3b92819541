#pragma once

#include "core/base/arithmetic.hpp"
#include "core/data/data_profile.hpp"
#include "core/data/weighting.hpp"
#include "core/runtime/chunk_reader.hpp"
#include "core/runtime/transfers.hpp"

namespace gpupca::detail {

/// The caller's data: this rank's rows, in a view or from a source, and their place among those of
/// all ranks. Only SparseData reads the rows of a sparse view.
class Samples {
 public:
  using Visit = std::function<void(MatrixView chunk, Index first)>;

  explicit Samples(MatrixView view);
  /// Throws InputError for a negative size or broken offsets.
  explicit Samples(const SparseView& view);
  Samples(const RowSource& source, Index memory_limit);

  /// Learns the other ranks' shapes. Throws InputError if their types or columns differ.
  void join(const Collectives& ranks);
  /// After `join`: gives this rank's rows these weights, unless no rank has any. Throws InputError
  /// for bad ones.
  void weigh(const Collectives& ranks, std::span<const double> weights);
  /// The same rows, in another place.
  [[nodiscard]] Samples moved_to(MatrixView copy) const;

  [[nodiscard]] Index rows() const { return profile_.rows; }
  [[nodiscard]] Index cols() const { return own_.cols; }
  [[nodiscard]] ElementType type() const { return own_.type; }
  /// This rank's rows. Of a source or sparse data, it has only their type, shape and layout.
  [[nodiscard]] MatrixView own() const { return own_; }
  [[nodiscard]] bool is_in_own_view() const { return !reader_ && !sparse_; }
  [[nodiscard]] const std::optional<SparseView>& sparse() const { return sparse_; }
  [[nodiscard]] const Weighting* weighting() const { return weighting_.get(); }  ///< or null
  /// Weighting's scaled weight of one of this rank's rows; 1 without weights.
  [[nodiscard]] double weight_of(Index own_row) const {
    return weighting_ ? squared(weighting_->roots[first_ + own_row]) : 1;
  }
  [[nodiscard]] WeightSums weight_sums() const {
    return weighting_ ? weighting_->sums : WeightSums::of_ones(rows());
  }
  /// The rank that has this row.
  [[nodiscard]] int owner_of(Index row) const;
  /// The number of this rank's first row, among those of all ranks.
  [[nodiscard]] Index first_row() const { return first_; }
  [[nodiscard]] const RowSource* source() const { return reader_ ? &reader_->source() : nullptr; }
  /// As far as it is known before the data is read. It is the same on all ranks.
  [[nodiscard]] const DataProfile& profile() const { return profile_; }

  /// The first rank that has rows, and this rank's first chunk.
  [[nodiscard]] int first_owner() const { return owner_of(0); }
  [[nodiscard]] MatrixView head() const { return reader_ ? reader_->chunk_at(0) : own_; }

  /// This rank's rows. `first` counts the rows of all ranks.
  void by_rows(const Visit& visit) const;
  /// As DataMatrix's, with these terms and roots. On the Gram side, a rank's blocks are some of the
  /// columns, with the rows of all ranks; unless the data is local, each slab of columns takes a
  /// pass.
  void for_each_block(Workspace& ws, Side side, MatrixView terms, MatrixView roots,
                      const std::function<void(const Centered&)>& visit) const;
  [[nodiscard]] MatrixView block_shape(Side side) const;

 private:
  MatrixView own_;
  DataProfile profile_;
  Index first_ = 0;
  std::vector<Index> firsts_;  // of each rank, and then all rows; empty for a process alone
  std::shared_ptr<ChunkReader> reader_;
  std::optional<SparseView> sparse_;
  std::shared_ptr<const Weighting> weighting_;
};

/// The number of columns in a slab, if each takes `column_bytes`.
Index slab_columns(Index memory_limit, Index column_bytes);

}  // namespace gpupca::detail
