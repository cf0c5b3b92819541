// The backend gives S = B' B for B = bytes - 128, exactly. Centring it would cancel badly in
// floating point, so the correction is split: whole numbers, which float64 subtracts without error,
// and then what remains, which is no larger than the result.

#include <cmath>
#include <numeric>
#include <optional>

#include "core/panels.hpp"
#include "core/products.hpp"

namespace gpupca {
namespace {

// The rows of Backend::update_square's terms.
constexpr Index kU = 0;
constexpr Index kV = 1;
constexpr Index kF = 2;
constexpr Index kG = 3;
constexpr Index kW = 4;

/// With B's column sums s = n c + d for whole c (or c = -128 and no fraction, without centring):
/// S - s s' / n = S - n c c' - c d' - d c' - d d' / n.
Table covariance_terms(const Dataset& data) {
  const double n = real(data.samples());
  const bool centring = data.preparation() != Preparation::none;
  Table terms(kW + 1, data.features());
  for (Index j = 0; j < data.features(); ++j) {
    const double sum = data.sums()[j] - 128 * n;
    const double c = centring ? std::round(sum / n) : -128;
    const double d = sum - n * c;
    terms(kU, j) = c;
    terms(kV, j) = n * c / 2 + d;
    terms(kF, j) = centring ? d / (2 * n) : 0;
    terms(kG, j) = d;
    terms(kW, j) = data.unit() / data.deviation()[j];
  }
  return terms;
}

/// With the mean of B's rows c + f for whole c, and y = B - c:
/// (y_i - f) . (y_j - f) = S_ij - (B_i . c - c . c / 2) - (y_i . f - f . f / 2) - the same for j.
Table gram_terms(Job& job, const Dataset& data, MatrixView raw) {
  const double n = real(data.samples());
  const Index p = data.features();
  Table weights(2, p);  // c, and n f, which is whole too
  double c_sum = 0;
  double c_squares = 0;
  double f_offset = 0;  // (128 + c) . n f
  double f_squares = 0;
  for (Index j = 0; j < p; ++j) {
    const double sum = data.preparation() == Preparation::none ? 0 : data.sums()[j];
    const double whole = std::round(sum / n);
    weights(0, j) = whole - 128;
    weights(1, j) = sum - n * whole;
    c_sum += weights(0, j);
    c_squares += squared(weights(0, j));
    f_offset += whole * weights(1, j);
    f_squares += squared(weights(1, j) / n);
  }
  const Table dots =
      job.fetch(multiply(job, {raw}, job.send(weights.view(), ElementType::float64)));
  Table terms(kW + 1, data.samples());
  for (Index i = 0; i < data.samples(); ++i) {
    terms(kU, i) = 1;
    terms(kV, i) = dots(0, i) - 128 * c_sum - c_squares / 2;
    terms(kF, i) = (dots(1, i) - f_offset) / n - f_squares / 2;
    terms(kG, i) = 1;
    terms(kW, i) = data.unit();
  }
  return terms;
}

/// S in int32, or in float64 if it has more rows than int32 can sum.
Buffer shifted_square(Job& job, MatrixView a) {
  Backend& backend = job.backend();
  const Index order = a.cols;
  const bool in_runs = a.rows > kMaxByteDepth;
  Buffer square = job.zeros(ElementType::int32, order, order);
  Buffer total = job.zeros(ElementType::float64, in_runs ? order : 0, order);
  const bool in_place = a.type == ElementType::uint8 &&
                        (has_contiguous_rows(a) || has_contiguous_rows(a.transposed()));
  std::optional<Panel> panel;
  if (!in_place) panel.emplace(job, a, ElementType::uint8, 4096);
  // Calls of about a tenth of a second, so that the job can be cancelled between them.
  const auto timely = static_cast<Index>(0.1 * job.rates().byte_syrk / squared(real(order)));
  const Index step = panel ? panel->capacity() : round_up(timely + 1, 1024);

  for (Index start = 0; start < a.rows; start += kMaxByteDepth) {
    const Index end = std::min(a.rows, start + kMaxByteDepth);
    for (Index first = start; first < end; first += step) {
      const MatrixView rows = a.row_range(first, std::min(step, end - first));
      backend.byte_syrk(panel ? MatrixView(panel->load({rows})) : rows, square);
      job.report_progress(real(first + rows.rows) / real(a.rows));
    }
    if (in_runs) {
      backend.accumulate(square, total);
      backend.zero(square);
    }
  }
  return std::move(in_runs ? total : square);
}

}  // namespace

Buffer exact_scatter(Job& job, const Dataset& data, bool gram, ElementType type) {
  const MatrixView raw = data.raw();
  const Buffer terms = job.send((gram ? gram_terms(job, data, raw) : covariance_terms(data)).view(),
                                ElementType::float64);
  Buffer shifted = shifted_square(job, gram ? raw.transposed() : raw);
  const MatrixView in = shifted;
  Buffer square = size_of(in.type) == size_of(type) ? std::move(shifted).reinterpreted_as(type)
                                                    : job.allocate(type, in.rows, in.cols);
  job.backend().update_square(in, terms, square);
  return square;
}

}  // namespace gpupca
