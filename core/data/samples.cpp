#include "core/data/samples.hpp"

#include "core/base/sparse_entries.hpp"
#include "core/base/text.hpp"

namespace gpupca::detail {
namespace {

MatrixView shape_only(ElementType type, Index rows, Index cols) {
  return {nullptr, type, rows, cols, cols, 1};
}

}  // namespace

Samples::Samples(MatrixView view)
    : own_(view),
      profile_{view.rows,
               view.cols,
               view.type,
               has_contiguous_rows(view),
               has_contiguous_rows(view.transposed()),
               view.type == ElementType::uint8} {}

Samples::Samples(const SparseView& view)
    : Samples(shape_only(result_type_of(view.type), view.rows, view.cols)) {
  require_valid_offsets(view);
  sparse_ = view;
  profile_.is_sparse = true;
  profile_.stored = view.stored();
}

Samples::Samples(const RowSource& source, Index memory_limit)
    : Samples(shape_only(source.type, source.rows, source.cols)) {
  reader_ = std::make_shared<ChunkReader>(source, memory_limit);
  profile_.read_rate = source.bytes_per_second;
}

void Samples::join(const Collectives& ranks) {
  if (ranks.is_alone()) return;
  const Table shapes =
      ranks.gather({to_double(own_.rows), to_double(own_.cols), static_cast<double>(type()),
                    sparse_ ? to_double(profile_.stored) : -1});
  firsts_ = {0};
  for (int rank = 0; rank < ranks.size(); ++rank)
    firsts_.push_back(firsts_.back() + static_cast<Index>(shapes(rank, 0)));
  first_ = firsts_[ranks.rank()];
  profile_.rows = firsts_.back();
  if (rows() == 0) return;

  const auto shape_of = [&](int rank) {
    return shape_only(static_cast<ElementType>(static_cast<int>(shapes(rank, 2))), 0,
                      static_cast<Index>(shapes(rank, 1)));
  };
  const MatrixView usual = shape_of(first_owner());
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const MatrixView theirs = shape_of(rank);
    if (shapes(rank, 0) == 0 || (theirs.cols == usual.cols && theirs.type == usual.type)) continue;
    throw InputError(text("rank ", rank, " has ", theirs.cols, " ", name_of(theirs.type),
                          " features, but rank ", first_owner(), " has ", usual.cols, " ",
                          name_of(usual.type)));
  }
  if (own_.rows == 0) {
    own_ = usual;
    reader_.reset();
    profile_ = Samples(usual).profile();
    if (sparse_) sparse_ = {Compression::rows, 0, usual.cols, 0, usual.type};
  }
  profile_.is_sparse = sparse_.has_value();
  profile_.stored = 0;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if ((shapes(rank, 3) < 0) != (shapes(0, 3) < 0))
      throw InputError(text("of ranks 0 and ", rank, ", one has sparse data and the other dense"));
    profile_.stored += std::max<Index>(0, static_cast<Index>(shapes(rank, 3)));
  }
  profile_.rows = firsts_.back();
  profile_.ranks = ranks.size();
  profile_.read_rate = ranks.all_reduce_min({profile_.read_rate})[0];
  profile_.rows_contiguous = ranks.all(profile_.rows_contiguous);
}

Samples Samples::moved_to(MatrixView copy) const {
  Samples moved = *this;
  moved.own_ = copy;
  return moved;
}

int Samples::owner_of(Index row) const {
  return static_cast<int>(
      std::max<Index>(0, std::ranges::upper_bound(firsts_, row) - firsts_.begin() - 1));
}

void Samples::weigh(const Collectives& ranks, std::span<const double> weights) {
  if (ranks.all(weights.empty())) return;
  weighting_ = std::make_shared<const Weighting>(ranks, weights, first_, own_.rows, rows());
  profile_.is_weighted = true;
  profile_.holds_bytes = false;
}

void Samples::by_rows(const Visit& visit) const {
  if (reader_) {
    reader_->walk([&](MatrixView chunk, Index first) { visit(chunk, first_ + first); });
  } else if (own_.rows > 0) {
    visit(own_, first_);
  }
}

Index slab_columns(Index memory_limit, Index column_bytes) {
  return std::max<Index>(1, std::min(memory_limit / 4, Index{1} << 30) / column_bytes);
}

void Samples::for_each_block(Workspace& ws, Side side, MatrixView terms, MatrixView roots,
                             const std::function<void(const Centered&)>& visit) const {
  if (side == Side::scatter) {
    return by_rows([&](MatrixView rows, Index first) {
      visit({rows, terms, false, roots.empty() ? roots : roots.col_range(first, rows.rows)});
    });
  }
  if (profile_.is_local()) return visit(Centered{own_, terms, false, roots}.transposed());
  const Collectives& ranks = ws.ranks();
  const Index step =
      std::min(cols(), slab_columns(ws.least_memory_limit(), rows() * size_of(type())));
  Matrix buffer(type(), rows(), step);
  for (Index col = 0; col < cols(); col += step) {
    const Index width = std::min(step, cols() - col);
    const MutableView slab{buffer.mutable_view().data, type(), rows(), width, width, 1};
    by_rows([&](MatrixView chunk, Index first) {
      download(ws, chunk.col_range(col, width), slab.row_range(first, chunk.rows));
    });
    for (int rank = 0; rank + 1 < std::ssize(firsts_); ++rank)
      ranks.broadcast_entries(slab.row_range(firsts_[rank], firsts_[rank + 1] - firsts_[rank]),
                              rank);
    const Index begin = width * ranks.rank() / ranks.size();
    const Index count = width * (ranks.rank() + 1) / ranks.size() - begin;
    const Centered all{slab, terms.empty() ? terms : terms.col_range(col, width), false, roots};
    if (count > 0) visit(all.col_range(begin, count).transposed());
  }
}

MatrixView Samples::block_shape(Side side) const {
  if (side == Side::scatter) return own_;
  return (profile_.is_local() ? own_ : shape_only(type(), rows(), cols())).transposed();
}

}  // namespace gpupca::detail
