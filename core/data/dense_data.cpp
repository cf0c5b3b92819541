#include "core/data/dense_data.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/base/arithmetic.hpp"
#include "core/base/text.hpp"
#include "core/data/products.hpp"
#include "core/runtime/panels.hpp"
#include "core/runtime/validation.hpp"
#include "gpupca/error.hpp"

namespace gpupca::detail {
namespace {

constexpr double kSmallestSquares = 1e-280;  // below it, squares may have underflowed
constexpr double kLargestSquares = 1e300;

}  // namespace

Dataset::Dataset(Workspace& ws, const Samples& data, Preparation preparation,
                 const Arrival& arrival)
    : ws_(ws), preparation_(preparation), samples_(data.rows()), raw_(data) {
  const bool sent = !ws.can_read(data.own());
  ws.timer().begin(!arrival.visit ? (sent ? "transfer" : "centering")
                                  : (sent ? "transfer and product" : "centering and product"));
  if (sent && !arrival.streams) {
    copy_ = allocate_like(ws, data.own());
    raw_ = data.moved_to(copy_.view);
  }
  shift_.resize(features());
  if (preparation != Preparation::none) {
    if (data.own().rows > 0) shift_ = download(ws, data.head().row_range(0, 1)).row(0);
    ws.ranks().broadcast(shift_, data.first_owner());
  }
  const Table first_pass = scan(data, arrival);
  sums_ = first_pass.row(0);
  for (Index j = 0; j < features(); ++j) sums_[j] += to_double(samples_) * shift_[j];
  bool sound = take_moments(first_pass);
  ws.ranks().broadcast(sound);
  if (!sound) {
    for (Index j = 0; j < features(); ++j) shift_[j] += rest_[j];
    ws.ranks().broadcast(shift_);
    take_moments(scan(raw_, {arrival.streams, arrival.by_features}));
  }
  summarize(shift_);
}

Dataset::Dataset(Workspace& ws, const Summary& summary, Form form, Preparation preparation)
    : ws_(ws),
      preparation_(preparation),
      form_(form),
      samples_(summary.n_samples),
      raw_(form == Form::factor ? summary.triangle.view().transposed() : summary.triangle.view()),
      shift_(summary.mean),
      rest_(summary.mean_remainder),
      squares_(squares_of(summary, form)),
      holds_bytes_(false) {
  summarize(std::vector<double>(features()));
}

/// One pass, which gives Backend::moments about the shift.
Table Dataset::scan(const Samples& data, const Arrival& arrival) {
  const Index p = features();
  const Buffer shift = upload(ws_, row_major(shift_.data(), 1, p), ElementType::float64);
  const Buffer total = ws_.zeros(ElementType::float64, 2, p);
  const Buffer sums = ws_.allocate(ElementType::float64, 2, p);
  double entries_done = 0;
  data.by_rows([&](MatrixView rows, Index /*first*/) {
    const Index lines = arrival.by_features ? p : rows.rows;
    const Index line_bytes = (arrival.by_features ? rows.rows : p) * size_of(rows.type);
    const Index step =
        ws_.can_read(rows) ? lines : panel_rows(ws_.rates(), ws_.memory_limit(), line_bytes, 1);
    for (Index first = 0; first < lines; first += step) {
      const Index count = std::min(step, lines - first);
      const auto chunk_of = [&](auto view) {
        return arrival.by_features ? view.col_range(first, count) : view.row_range(first, count);
      };
      const auto features_of = [&](auto view) {
        return arrival.by_features ? chunk_of(view) : view;
      };
      const bool kept = !ws_.can_read(rows) && !arrival.streams;
      if (kept) copy_in(ws_, chunk_of(rows), chunk_of(copy_.writable));
      const Resident chunk = make_resident(ws_, chunk_of(kept ? copy_.view : rows));
      ws_.backend().moments(chunk.view, features_of(shift.view()), features_of(sums.view()));
      ws_.backend().accumulate(features_of(sums.view()), features_of(total.view()));
      holds_bytes_ = holds_bytes_ &&
                     (rows.type == ElementType::uint8 || ws_.backend().holds_bytes(chunk.view));
      entries_done += to_double(chunk.view.rows * chunk.view.cols);
      if (arrival.visit) {
        arrival.visit(chunk.view);
      } else {
        ws_.timer().report(entries_done / to_double(data.own().rows * p));
      }
    }
  });
  Table moments = download(ws_, total);
  if (!std::isfinite(std::accumulate(&moments(1, 0), &moments(1, 0) + p, 0.0)))
    data.by_rows([&](MatrixView rows, Index first) { require_finite(ws_, rows, first); });
  ws_.ranks().sum(moments);
  return moments;
}

/// sum (d - mean)^2 = sum d^2 - n mean^2. Returns false if that cancelled too far, as it does when
/// the shift is an outlier.
bool Dataset::take_moments(const Table& sums) {
  const double allowed_loss = result_type_of(raw_.type()) == ElementType::float64 ? 1e3 : 1e7;
  rest_.assign(features(), 0);
  squares_.assign(features(), 0);
  bool sound = true;
  for (Index j = 0; j < features(); ++j) {
    if (preparation_ != Preparation::none) rest_[j] = sums(0, j) / to_double(samples());
    squares_[j] = sums(1, j) - sums(0, j) * rest_[j];
    if (sums(1, j) > allowed_loss * squares_[j]) sound = false;
    if (squares_[j] < 0) squares_[j] = 0;
  }
  return sound;
}

/// Throws if a column whose squares vanish differs from `origin` after all.
void Dataset::require_no_underflow(const std::vector<double>& origin) const {
  if (raw_.type() != ElementType::float64 || form_ == Form::scatter) return;
  std::vector<Index> doubtful;
  for (Index j = 0; j < features(); ++j) {
    // Beside an origin of more than this size, any difference would have a square in range.
    if (squares_[j] < kSmallestSquares && std::abs(origin[j]) <= 1e-120) doubtful.push_back(j);
  }
  if (doubtful.empty()) return;
  raw_.by_rows([&](MatrixView rows, Index /*first*/) {
    for (const Index j : doubtful) {
      for (const double entry : download(ws_, rows.col_range(j, 1).transposed()).row(0)) {
        if (entry == origin[j]) continue;
        throw InputError(text("the values in column ", j,
                              " vary too little: their variance is beyond float64; rescale them"));
      }
    }
  });
}

/// The test of scikit-learn's StandardScaler: a standard deviation of at most n eps |mean|. Here n
/// is capped, since the two-term mean is as accurate for many samples as for few.
bool Dataset::varies_only_by_rounding(Index feature) const {
  if (raw_.type() != ElementType::float64 || form_ == Form::scatter) return false;
  const double n = to_double(samples());
  const double rounding = std::min(n, 1024.0) * std::numeric_limits<double>::epsilon();
  return std::sqrt(squares_[feature] / n) <= rounding * std::abs(shift_[feature] + rest_[feature]);
}

/// `origin` is what the rows would hold if they did not vary.
void Dataset::summarize(const std::vector<double>& origin) {
  const double total = std::accumulate(squares_.begin(), squares_.end(), 0.0);
  if (!(total < kLargestSquares))
    throw InputError("the values are too large: their variance is beyond float64; rescale them");
  if (total < kSmallestSquares || preparation_ == Preparation::standardize)
    require_no_underflow(origin);

  const double n = to_double(samples());
  deviation_.assign(features(), 1);
  factors_.assign(features(), 1);
  double mean_squares = 0;
  for (Index j = 0; j < features(); ++j) {
    if (preparation_ == Preparation::standardize && squares_[j] > 0) {
      if (varies_only_by_rounding(j)) {
        factors_[j] = 0;
        continue;
      }
      deviation_[j] = std::sqrt(squares_[j] / n);
    }
    const double scaled = squares_[j] / squared(deviation_[j]);
    total_ += scaled;
    largest_feature_ = std::max(largest_feature_, scaled);
    mean_squares += n * squared((shift_[j] + rest_[j]) / deviation_[j]);
  }
  mean_is_small_ = form_ != Form::samples || mean_squares <= 64 * total_;
  unit_ = unit_for(total_);
  total_ *= squared(unit_);
  largest_feature_ *= squared(unit_);
  for (Index j = 0; j < features(); ++j) {
    if (factors_[j] == 0) continue;
    factors_[j] = unit_ / deviation_[j];
    suits_float32_ = suits_float32_ && std::abs(std::ilogb(factors_[j])) < 50;
  }
}

Side Dataset::centered(ElementType type, bool transposed) {
  Buffer& terms = type == ElementType::float32 ? float_terms_ : double_terms_;
  if (terms.view().empty()) {
    const bool centering = form_ == Form::samples;
    terms = upload(
        ws_,
        (centering ? centering_terms(shift_, rest_, factors_, type) : scaling_terms(factors_))
            .view(),
        type);
  }
  return {raw_, terms, transposed};
}

std::vector<double> squares_of(const Summary& summary, Form form) {
  const MatrixView triangle = summary.triangle;
  std::vector<double> squares(triangle.rows);
  for (Index j = 0; j < triangle.rows; ++j) {
    const double* row = triangle.at<double>(j);
    squares[j] = form == Form::factor ? std::inner_product(row, row + j + 1, row, 0.0)
                                      : std::max(row[j], 0.0);
  }
  return squares;
}

double unit_for(double squares) {
  return squares > 0 ? std::ldexp(1.0, -std::ilogb(squares) / 2) : 1;
}

Table centering_terms(const std::vector<double>& high, const std::vector<double>& low,
                      const std::vector<double>& scale, ElementType type) {
  Table terms(Centered::kTerms, std::ssize(high));
  for (Index j = 0; j < terms.cols(); ++j) {
    const double shift = rounded_to(type, high[j] + low[j]);
    terms(Centered::kShift, j) = shift;
    terms(Centered::kRest, j) = (high[j] - shift) + low[j];
    terms(Centered::kScale, j) = scale.empty() ? 1 : scale[j];
  }
  return terms;
}

}  // namespace gpupca::detail
