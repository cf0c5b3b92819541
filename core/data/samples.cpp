#include "core/data/samples.hpp"

#include <algorithm>

#include "core/base/arithmetic.hpp"
#include "core/base/text.hpp"
#include "gpupca/error.hpp"

namespace gpupca {
namespace {

MatrixView shape_only(ElementType type, Index rows, Index cols) {
  return {nullptr, type, rows, cols, cols, 1};
}

}  // namespace

Samples::Samples(const RowSource& source, Index memory_limit)
    : own_(shape_only(source.type, source.rows, source.cols)),
      rows_(source.rows),
      reader_(std::make_shared<ChunkReader>(source, memory_limit)) {}

void Samples::join(const Team& team) {
  if (team.is_alone()) return;
  const Table shapes = team.gather({real(own_.rows), real(own_.cols), static_cast<double>(type())});
  firsts_ = {0};
  for (int rank = 0; rank < team.size(); ++rank)
    firsts_.push_back(firsts_.back() + static_cast<Index>(shapes(rank, 0)));
  rows_ = firsts_.back();
  first_ = firsts_[team.rank()];
  if (rows_ == 0) return;

  const auto shape_of = [&](int rank) {
    return shape_only(static_cast<ElementType>(static_cast<int>(shapes(rank, 2))), 0,
                      static_cast<Index>(shapes(rank, 1)));
  };
  const MatrixView usual = shape_of(first_owner());
  for (int rank = 0; rank < team.size(); ++rank) {
    const MatrixView theirs = shape_of(rank);
    if (shapes(rank, 0) == 0 || (theirs.cols == usual.cols && theirs.type == usual.type)) continue;
    throw InputError(text("rank ", rank, " has ", theirs.cols, " ", name_of(theirs.type),
                          " features, but rank ", first_owner(), " has ", usual.cols, " ",
                          name_of(usual.type)));
  }
  if (own_.rows > 0) return;
  own_ = usual;
  reader_.reset();
}

Samples Samples::moved_to(MatrixView copy) const {
  Samples moved = *this;
  moved.own_ = copy;
  return moved;
}

int Samples::first_owner() const {
  return static_cast<int>(std::max<Index>(0, std::count(firsts_.begin(), firsts_.end(), 0) - 1));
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

void Samples::by_columns(Job& job, const Visit& visit) const {
  if (is_whole()) return visit(own_, 0);
  const Team& team = job.team();
  const Index step =
      std::min(cols(), slab_columns(job.least_memory_limit(), rows_ * size_of(type())));
  Matrix room(type(), rows_, step);
  for (Index col = 0; col < cols(); col += step) {
    const Index width = std::min(step, cols() - col);
    const MutableView slab{room.mutable_view().data, type(), rows_, width, width, 1};
    by_rows([&](MatrixView chunk, Index first) {
      job.fetch(chunk.col_range(col, width), slab.row_range(first, chunk.rows));
    });
    for (int rank = 0; rank + 1 < std::ssize(firsts_); ++rank)
      team.agree_on_entries(slab.row_range(firsts_[rank], firsts_[rank + 1] - firsts_[rank]), rank);
    const Index begin = width * team.rank() / team.size();
    const Index end = width * (team.rank() + 1) / team.size();
    if (end > begin) visit(slab.col_range(begin, end - begin), col + begin);
  }
}

MatrixView Side::like() const {
  if (!turned) return samples.own();
  return (samples.is_whole() ? samples.own()
                             : shape_only(samples.type(), samples.rows(), samples.cols()))
      .transposed();
}

void Side::walk(Job& job, const std::function<void(const Centered&)>& visit) const {
  if (!turned) return samples.by_rows([&](MatrixView rows, Index) { visit({rows, terms}); });
  samples.by_columns(job, [&](MatrixView slab, Index first) {
    visit(Centered{slab, terms.empty() ? terms : terms.col_range(first, slab.cols)}.transposed());
  });
}

}  // namespace gpupca
