#include "gpupca/accumulator.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/arithmetic.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/text.hpp"
#include "core/pca/results.hpp"
#include "core/pca/summary.hpp"
#include "core/runtime/backend_guard.hpp"
#include "core/runtime/device_copy.hpp"
#include "core/runtime/validation.hpp"

namespace gpupca {
namespace {

/// Summing up takes about this many bytes for each entry of the triangle.
constexpr double kSummingBytes = 40;
/// The squares of any number of entries up to this size have a sum within float64.
constexpr double kLargestEntry = 1e140;

/// One that holds every value of both.
ElementType common_type(ElementType a, ElementType b) { return a == b ? a : result_type_of(a, b); }

/// Rows that have been taken in can never be taken out, so they are checked first.
void require_summable(MatrixView packed) {
  if (packed.type != ElementType::float32 && packed.type != ElementType::float64) return;
  const bool summable = with_real_type(packed.type, [&]<class T>(T) {
    const auto largest =
        static_cast<T>(std::min<double>(kLargestEntry, std::numeric_limits<T>::max()));
    const T* entries = packed.at<T>();
    int others = 0;
#pragma omp simd reduction(| : others)
    for (Index i = 0; i < packed.rows * packed.cols; ++i)
      others |= static_cast<int>(!(std::abs(entries[i]) <= largest));
    return others == 0;
  });
  if (summable) return;
  require_finite(packed, 0);
  throw InputError(text("the values are too large: an accumulator takes up to ", kLargestEntry));
}

}  // namespace

Accumulator::Accumulator(const AccumulatorParts& parts, Context context)
    : context_(std::move(context)), result_type_(result_type_of(parts.result_type)) {
  require_valid_view(parts.rows, "the accumulator's rows");
  if (parts.summary) require_valid_summary(*parts.summary, parts.rows.cols);
  hold(parts.rows, parts.rows.type);
  summary_ = parts.summary;
}

// With 8 p rows, their product outweighs the work on the triangle.
Index Accumulator::capacity(ElementType type, Index features) const {
  const Index limit = context_.memory_limit();
  const Index row_bytes = features * size_of(type);
  const bool can_sum = summary_ || kSummingBytes * squared(to_double(features)) <= to_double(limit);
  const Index wanted = std::max(8 * features, (Index{4} << 20) / row_bytes);
  return std::max<Index>(1, std::min(wanted, limit / (can_sum ? 8 : 2) / row_bytes));
}

void Accumulator::hold(MatrixView chunk, ElementType type) {
  const Index needed = waiting_ + chunk.rows;
  Matrix larger;
  const bool grows =
      needed > buffer_.rows() || type != buffer_.type() || chunk.cols != buffer_.cols();
  if (grows) {
    // Pages that are never written take no memory, so the room can grow in large steps.
    const Index most = chunk.cols > 0 ? capacity(type, chunk.cols) : 0;
    larger = Matrix(type, std::max(needed, std::min(16 * needed, most)), chunk.cols);
    copy_on_host(waiting(), larger.mutable_view().row_range(0, waiting_));
  }
  const MutableView place =
      (grows ? larger : buffer_).mutable_view().row_range(waiting_, chunk.rows);
  copy_to_host(context_, chunk, place);
  require_summable(place);
  if (grows) buffer_ = std::move(larger);
  waiting_ = needed;
}

void Accumulator::add(MatrixView chunk) {
  require_valid_view(chunk, "the chunk");
  const bool is_first = n_samples() == 0;
  if (!is_first && chunk.cols != n_features()) {
    throw InputError(
        text("the accumulator has ", n_features(), " features, but the chunk has ", chunk.cols));
  }
  if (chunk.rows == 0) return;
  if (chunk.cols == 0) throw InputError("the data has no features");
  const ElementType result = is_first ? result_type_of(chunk.type) : result_type_;
  const ElementType type = waiting_ == 0 ? chunk.type : common_type(buffer_.type(), chunk.type);
  const Index most = capacity(type, chunk.cols);
  if (waiting_ + chunk.rows <= most) {
    hold(chunk, type);
  } else {
    if (!summary_)
      require_memory(kSummingBytes * squared(to_double(chunk.cols)), context_.memory_limit());
    const Form form = summary_form(result);
    if (4 * chunk.rows >= most) {
      summary_ = with_rows(context_, summary_, chunk, form);
      if (is_first) buffer_ = Matrix(type, 0, chunk.cols);
    } else {
      summary_ = with_rows(context_, summary_, waiting(), form);
      waiting_ = 0;
      hold(chunk, chunk.type);
    }
  }
  result_type_ = result;
}

void Accumulator::merge(const Accumulator& other) {
  if (other.n_samples() == 0) return;
  if (n_samples() > 0 &&
      (other.n_features() != n_features() || other.result_type_ != result_type_)) {
    throw InputError(text("an accumulator of ", n_features(), " features and ",
                          name_of(result_type_), " results cannot take in one of ",
                          other.n_features(), " and ", name_of(other.result_type_)));
  }
  Accumulator both(n_samples() > 0 ? parts() : other.parts(), context_);
  if (n_samples() > 0) {
    both.summary_ = merged(context_, summary_, other.summary_, summary_form(result_type_));
    both.add(other.waiting());
  }
  *this = std::move(both);
}

std::vector<double> Accumulator::feature_variances() const {
  require_shape(n_samples(), n_features(), Preparation::none);
  const Form form = summary_form(result_type_);
  const BackendGuard guard(context_, BackendKind::cpu);
  Workspace ws(guard.backend(), context_.options());
  std::vector<double> squares =
      summary_ ? squares_of(*with_rows(context_, summary_, waiting(), form), form)
               : Dataset(ws, Samples(waiting()), Preparation::center, {}).squares();
  for (double& sum : squares) sum /= to_double(n_samples());
  return squares;
}

Model Accumulator::finish(const FitOptions& options) const {
  if (options.solver != Solver::automatic)
    throw InputError("an accumulator chooses its own solver");
  if (!summary_)
    return fit_request(context_, Request(Samples(waiting()), options, result_type_),
                       options.whiten);
  const SharedSummary all = with_rows(context_, summary_, waiting(), summary_form(result_type_));
  return fit_request(context_, Request(*all, options, result_type_), options.whiten);
}

}  // namespace gpupca
