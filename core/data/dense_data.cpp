#include "core/data/dense_data.hpp"

#include <numeric>

#include "core/linalg/scaling.hpp"
#include "core/runtime/panels.hpp"
#include "core/runtime/validation.hpp"

namespace gpupca::detail {

// The moments are taken about the first row. If that row is an outlier, they cancel too far, and a
// second pass takes them about the mean.
void DenseData::measure(const Samples& data, const Visit& visit) {
  const Collectives& ranks = ws_.ranks();
  const bool is_sent = !ws_.can_read(data.own());
  ws_.timer().begin(!visit ? (is_sent ? "transfer" : "centering")
                           : (is_sent ? "transfer and product" : "centering and product"));
  if (is_sent && !arrival_.streams) {
    copy_ = allocate_like(ws_, data.own());
    raw_ = data.moved_to(copy_.view);
  }
  std::vector<double>& shift = columns_.shift;
  shift = columns_.preparation == Preparation::none ? std::vector<double>(data.cols())
                                                    : first_counted_row(data);
  if (const Weighting* weighting = data.weighting()) {
    columns_.set_weights(weighting->sums, to_double(weighting->sums.counted));
    roots_ = weighting->uploaded_roots(ws_);
  }
  const Table first_pass = scan(data, visit);
  columns_.holds_bytes = data.weighting() == nullptr && std::ranges::max(first_pass.row(2)) == 0;
  columns_.sums = first_pass.row(0);
  for (Index j = 0; j < data.cols(); ++j) columns_.sums[j] += to_double(data.rows()) * shift[j];
  if (!ranks.all(columns_.take_moments(first_pass, data.type()))) {
    for (Index j = 0; j < data.cols(); ++j) shift[j] += columns_.rest[j];
    ranks.broadcast(shift);
    columns_.take_moments(scan(raw_, {}), data.type());
  }
  require_no_underflow(shift);
  columns_.set_scaling(data.type() == ElementType::float64);
  if (!columns_.holds_bytes && data.weighting() == nullptr) find_grid();
}

std::vector<double> DenseData::first_counted_row(const Samples& data) const {
  Index row = 0;
  while (data.weighting() != nullptr && data.weighting()->roots[row] == 0) ++row;
  const int owner = data.owner_of(row);
  std::vector<double> entries;
  const auto take = [&](MatrixView chunk, Index first) {
    if (first <= row && row < first + chunk.rows)
      entries = download(ws_, chunk.row_range(row - first, 1)).row(0);
  };
  if (ws_.ranks().rank() == owner) {
    take(data.head(), data.first_row());
    if (entries.empty()) data.by_rows(take);
  }
  ws_.ranks().broadcast(entries, owner);
  return entries;
}

/// One pass, which gives Backend::moments about the shift. `visit` sees each chunk on the backend.
Table DenseData::scan(const Samples& data, const Visit& visit) {
  const Index p = data.cols();
  const bool by_features = arrival_.by_features && data.weighting() == nullptr;
  const Buffer shift = upload(ws_, row_major(columns_.shift.data(), 1, p), ElementType::float64);
  const Buffer total = ws_.zeros(ElementType::float64, 3, p);
  const Buffer sums = ws_.zeros(ElementType::float64, 3, p);
  double entries_done = 0;
  data.by_rows([&](MatrixView rows, Index first_row) {
    const Index lines = by_features ? p : rows.rows;
    const Index line_bytes = (by_features ? rows.rows : p) * size_of(rows.type);
    const Index step =
        ws_.can_read(rows) ? lines : panel_rows(ws_.costs(), ws_.memory_limit(), line_bytes, 1);
    for (Index first = 0; first < lines; first += step) {
      const Index count = std::min(step, lines - first);
      const auto chunk_of = [&](auto view) {
        return by_features ? view.col_range(first, count) : view.row_range(first, count);
      };
      const auto features_of = [&](auto view) { return by_features ? chunk_of(view) : view; };
      const bool is_kept = !ws_.can_read(rows) && !arrival_.streams;
      if (is_kept) copy_in(ws_, chunk_of(rows), chunk_of(copy_.writable));
      const Resident chunk = make_resident(ws_, chunk_of(is_kept ? copy_.view : rows));
      if (data.weighting() != nullptr) {
        ws_.backend().weighted_moments(
            chunk.view, shift, roots_.view().col_range(first_row + first, count), sums.rows(0, 2));
      } else {
        ws_.backend().moments(chunk.view, features_of(shift.view()), features_of(sums.view()));
      }
      ws_.backend().accumulate(features_of(sums.view()), features_of(total.view()));
      entries_done += to_double(chunk.view.rows * chunk.view.cols);
      visit ? visit(chunk.view) : ws_.timer().report(entries_done / to_double(data.own().rows * p));
    }
  });
  Table moments = download(ws_, total);
  if (!std::isfinite(std::accumulate(&moments(1, 0), &moments(1, 0) + p, 0.0)))
    data.by_rows([&](MatrixView rows, Index first) { require_finite(ws_, rows, first); });
  ws_.ranks().sum(moments);
  return moments;
}

void DenseData::require_no_underflow(const std::vector<double>& origin) const {
  if (raw_.type() != ElementType::float64 || !columns_.underflow_matters()) return;
  std::vector<Index> doubtful;
  for (Index j = 0; j < raw_.cols(); ++j) {
    if (columns_.may_have_underflowed(j, origin[j])) doubtful.push_back(j);
  }
  if (doubtful.empty()) return;
  raw_.by_rows([&](MatrixView rows, Index first) {
    for (const Index j : doubtful) {
      Table column = download(ws_, rows.col_range(j, 1).transposed());
      for (Index i = 0; i < rows.rows; ++i) {
        if (column(0, i) != origin[j] &&
            (raw_.weighting() == nullptr || raw_.weighting()->roots[first + i] > 0))
          refuse_underflow(j);
      }
    }
  });
}

DataProfile DenseData::profile() const {
  DataProfile profile = raw_.profile();
  profile.standardized = columns_.preparation == Preparation::standardize;
  profile.holds_bytes = columns_.holds_bytes;
  if (grid_) {
    profile.grid_deviation =
        std::sqrt(std::ranges::max(columns_.squares) / to_double(columns_.samples)) / grid_->step;
  }
  profile.mean_is_small = columns_.mean_is_small;
  profile.streams = !ws_.can_read(raw_.own());
  return profile;
}

Table DenseData::host_terms(ElementType type) const {
  return centering_terms(columns_.shift, columns_.rest, columns_.factors, type);
}

MatrixView DenseData::terms(ElementType type) {
  Buffer& terms = type == ElementType::float32 ? float_terms_ : double_terms_;
  if (terms.view().empty()) terms = upload(ws_, host_terms(type).view(), type);
  return terms;
}

// One pass over the samples serves either side.
void DenseData::multiply_raw(Side side, MatrixView terms, MatrixView vectors, MutableView out) {
  ws_.backend().zero(out);
  raw_.by_rows([&](MatrixView rows, Index first) {
    const auto report = [&](double fraction) {
      ws_.timer().report((to_double(first) + fraction * to_double(rows.rows)) /
                         to_double(raw_.rows()));
    };
    const Centered chunk{
        rows, terms, false,
        roots_.view().empty() ? MatrixView() : roots_.view().col_range(first, rows.rows)};
    if (side == Side::gram) {
      add_products(ws_, chunk.transposed(), vectors.col_range(first, rows.rows), out, report);
    } else {
      add_products(ws_, chunk, vectors, out.col_range(first, rows.rows), report);
    }
  });
  sum_over_ranks(ws_, out);
}

}  // namespace gpupca::detail
