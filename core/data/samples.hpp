#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/runtime/chunk_reader.hpp"
#include "core/runtime/transfers.hpp"

namespace gpupca::detail {

/// The caller's data: this rank's rows, in a view or from a source, and their place among all.
class Samples {
 public:
  using Visit = std::function<void(MatrixView chunk, Index first)>;

  explicit Samples(MatrixView view) : own_(view), rows_(view.rows) {}
  Samples(const RowSource& source, Index memory_limit);

  /// Learns the other ranks' shapes. Throws InputError if their types or columns differ.
  void join(const Collectives& ranks);
  /// The same rows, in another place.
  [[nodiscard]] Samples moved_to(MatrixView copy) const;

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return own_.cols; }
  [[nodiscard]] ElementType type() const { return own_.type; }
  /// This rank's rows. Of a source, it has only their type, shape and layout.
  [[nodiscard]] MatrixView own() const { return own_; }
  [[nodiscard]] const RowSource* source() const { return reader_ ? &reader_->source() : nullptr; }
  /// Whether own() is all the data, and can be read at will.
  [[nodiscard]] bool is_whole() const { return !reader_ && firsts_.empty(); }

  /// The first rank that has rows, and this rank's first chunk.
  [[nodiscard]] int first_owner() const;
  [[nodiscard]] MatrixView head() const { return reader_ ? reader_->chunk_at(0) : own_; }

  /// This rank's rows. `first` counts the rows of all ranks.
  void by_rows(const Visit& visit) const;
  /// This rank's share of the columns, with the rows of all ranks; `first` counts columns. Unless
  /// the data is whole, each slab of columns takes a pass.
  void by_columns(Workspace& ws, const Visit& visit) const;

 private:
  MatrixView own_;
  Index rows_;
  Index first_ = 0;
  std::vector<Index> firsts_;  // of each rank, and then rows_; empty for a process alone
  std::shared_ptr<ChunkReader> reader_;
};

/// The columns of `column_bytes` in one of Samples::by_columns' slabs.
Index slab_columns(Index memory_limit, Index column_bytes);

/// Centered samples, turned on the Gram side. The ranks' chunks of its rows make up all of them.
struct Side {
  const Samples& samples;
  MatrixView terms = {};
  bool transposed = false;

  [[nodiscard]] Index rows() const { return transposed ? samples.cols() : samples.rows(); }
  [[nodiscard]] Index cols() const { return transposed ? samples.rows() : samples.cols(); }
  /// The type and layout of the chunks, with as many rows as this rank's have at most.
  [[nodiscard]] MatrixView like() const;
  void walk(Workspace& ws, const std::function<void(const Centered&)>& visit) const;
};

}  // namespace gpupca::detail
