#include "gpupca/accumulator.hpp"

#include "core/base/host_memory.hpp"
#include "core/base/sparse_entries.hpp"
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

/// One that holds every value of both. Rows do not wait as bfloat16, which NumPy's files lack.
ElementType common_type(ElementType a, ElementType b) {
  return a == b && a != ElementType::bfloat16 ? a : result_type_of(a, b);
}

/// Rows that have been taken in can never be taken out, so they are checked first.
void require_summable(MatrixView packed) {
  if (!is_floating_point(packed.type)) return;
  const bool summable = with_element_type(packed.type, [&]<class T>(T) {
    const auto largest = static_cast<Number<T>>(
        std::min<double>(kLargestEntry, std::numeric_limits<Number<T>>::max()));
    const T* entries = packed.at<T>();
    int others = 0;
#pragma omp simd reduction(| : others)
    for (Index i = 0; i < packed.rows * packed.cols; ++i)
      others |= static_cast<int>(!(std::abs(+entries[i]) <= largest));
    return others == 0;
  });
  if (summable) return;
  require_finite(packed, 0);
  throw InputError(text("the values are too large: an accumulator takes up to ", kLargestEntry));
}

}  // namespace

struct Accumulator::State {
  Context context;
  ElementType result_type = ElementType::float32;
  SharedSummary summary = {};
  Matrix buffer = {};  // its first rows wait to be summed
  Index n_waiting = 0;

  [[nodiscard]] MatrixView waiting() const { return buffer.view().row_range(0, n_waiting); }
  [[nodiscard]] SharedSummary with_waiting_rows() const {
    return with_rows(context, summary, waiting(), holds_factor(result_type));
  }

  /// The most rows that wait. With 8 p of them, their product outweighs the work on the triangle.
  [[nodiscard]] Index capacity(ElementType type, Index features) const {
    const Index limit = context.memory_limit();
    const Index row_bytes = features * size_of(type);
    const bool can_sum =
        summary || kSummingBytes * squared(to_double(features)) <= to_double(limit);
    const Index wanted = std::max(8 * features, (Index{4} << 20) / row_bytes);
    return std::max<Index>(1, std::min(wanted, limit / (can_sum ? 8 : 2) / row_bytes));
  }

  /// Appends the chunk to the waiting rows, which then have this type.
  void hold(MatrixView chunk, ElementType type) {
    const Index needed = n_waiting + chunk.rows;
    Matrix larger;
    const bool grows =
        needed > buffer.rows() || type != buffer.type() || chunk.cols != buffer.cols();
    if (grows) {
      // Pages that are never written take no memory, so the buffer can grow in large steps.
      const Index most = chunk.cols > 0 ? capacity(type, chunk.cols) : 0;
      larger = Matrix(type, std::max(needed, std::min(16 * needed, most)), chunk.cols);
      copy_on_host(waiting(), larger.mutable_view().row_range(0, n_waiting));
    }
    const MutableView place =
        (grows ? larger : buffer).mutable_view().row_range(n_waiting, chunk.rows);
    copy_to_host(context, chunk, place);
    require_summable(place);
    if (grows) buffer = std::move(larger);
    n_waiting = needed;
  }
};

Accumulator::Accumulator(Context context) : state_(new State{std::move(context)}) {}
Accumulator::Accumulator(const Accumulator& other) : state_(new State(*other.state_)) {}
Accumulator::Accumulator(Accumulator&& other) noexcept = default;
Accumulator::~Accumulator() = default;

Accumulator& Accumulator::operator=(Accumulator other) noexcept {
  std::swap(state_, other.state_);
  return *this;
}

Accumulator::Accumulator(const AccumulatorParts& parts, Context context)
    : state_(new State{std::move(context), result_type_of(parts.result_type)}) {
  require_valid_view(parts.rows, "the accumulator's rows");
  if (parts.summary) require_valid_summary(*parts.summary, parts.rows.cols);
  state_->hold(parts.rows, common_type(parts.rows.type, parts.rows.type));
  state_->summary = parts.summary;
}

Index Accumulator::n_samples() const {
  return state_->n_waiting + (state_->summary ? state_->summary->n_samples : 0);
}

AccumulatorParts Accumulator::parts() const {
  return {state_->result_type, state_->summary, state_->waiting()};
}

void Accumulator::add(MatrixView chunk) {
  require_valid_view(chunk, "the chunk");
  State& s = *state_;
  const bool is_first = n_samples() == 0;
  if (!is_first && chunk.cols != n_features()) {
    throw InputError(
        text("the accumulator has ", n_features(), " features, but the chunk has ", chunk.cols));
  }
  if (chunk.rows == 0) return;
  require_shape(chunk.rows, chunk.cols, 1);
  const ElementType result = is_first ? result_type_of(chunk.type) : s.result_type;
  const ElementType type = common_type(s.n_waiting == 0 ? chunk.type : s.buffer.type(), chunk.type);
  const Index most = s.capacity(type, chunk.cols);
  if (s.n_waiting + chunk.rows <= most) {
    s.hold(chunk, type);
  } else {
    if (!s.summary)
      require_memory(kSummingBytes * squared(to_double(chunk.cols)), s.context.memory_limit());
    if (4 * chunk.rows >= most) {
      s.summary = with_rows(s.context, s.summary, chunk, holds_factor(result));
      if (is_first) s.buffer = Matrix(type, 0, chunk.cols);
    } else {
      s.summary = s.with_waiting_rows();
      s.n_waiting = 0;
      s.hold(chunk, common_type(chunk.type, chunk.type));
    }
  }
  s.result_type = result;
}

void Accumulator::add(MatrixView chunk, std::span<const double> weights) {
  if (weights.empty()) return add(chunk);
  require_valid_view(chunk, "the chunk");
  const WeightSums sums = checked_weights(weights, chunk.rows);
  add(chunk.row_range(0, 0));  // which checks its features
  if (sums.counted == 0) return;
  require_shape(chunk.rows, chunk.cols, 1);
  State& s = *state_;
  const bool is_first = n_samples() == 0;
  const ElementType result = is_first ? result_type_of(chunk.type) : s.result_type;
  if (!s.summary)
    require_memory(kSummingBytes * squared(to_double(chunk.cols)), s.context.memory_limit());
  s.summary = with_rows(s.context, s.summary, chunk, holds_factor(result), weights);
  if (is_first) s.buffer = Matrix(result, 0, chunk.cols);
  s.result_type = result;
}

void Accumulator::add(const SparseView& chunk, std::span<const double> weights) {
  const RowSource rows = source_of(chunk);
  require_finite(chunk);
  if (!weights.empty()) checked_weights(weights, chunk.rows);
  if (chunk.rows == 0) return add(MatrixView{nullptr, rows.type, 0, chunk.cols});
  const Context context = state_->context.without_progress();
  std::optional<Accumulator> changed;  // only several pieces need a copy, lest one of them fail
  for_each_chunk(context, rows, [&](MatrixView piece, Index first) {
    if (piece.rows < chunk.rows && !changed) changed.emplace(parts(), state_->context);
    (changed ? *changed : *this)
        .add(piece, weights.empty() ? weights : weights.subspan(first, piece.rows));
  });
  if (changed) *this = std::move(*changed);
}

void Accumulator::sum_up() {
  State& s = *state_;
  if (s.n_waiting == 0) return;
  if (!s.summary)
    require_memory(kSummingBytes * squared(to_double(n_features())), s.context.memory_limit());
  s.summary = s.with_waiting_rows();
  s.n_waiting = 0;
}

void Accumulator::merge(const Accumulator& other) {
  if (other.n_samples() == 0) return;
  const State& mine = *state_;
  const State& theirs = *other.state_;
  if (n_samples() > 0 &&
      (other.n_features() != n_features() || theirs.result_type != mine.result_type)) {
    throw InputError(text("an accumulator of ", n_features(), " features and ",
                          name_of(mine.result_type), " results cannot take in one of ",
                          other.n_features(), " and ", name_of(theirs.result_type)));
  }
  Accumulator both(n_samples() > 0 ? parts() : other.parts(), mine.context);
  if (n_samples() > 0) {
    both.state_->summary =
        merged(mine.context, mine.summary, theirs.summary, holds_factor(mine.result_type));
    both.add(theirs.waiting());
  }
  *this = std::move(both);
}

std::vector<double> Accumulator::feature_variances() const {
  require_shape(n_samples(), n_features(), 1);
  const State& s = *state_;
  const BackendGuard host(s.context, BackendKind::cpu);
  Workspace ws(host.backend(), s.context.options());
  const SharedSummary all = s.summary ? s.with_waiting_rows() : nullptr;
  std::vector<double> squares =
      all ? squares_of(*all, holds_factor(s.result_type))
          : DenseData(ws, Samples(s.waiting()), Preparation::center).columns().squares;
  for (double& sum : squares) sum /= all ? all->weight_sums().total : to_double(n_samples());
  return squares;
}

Model Accumulator::finish(const FitOptions& options) const {
  if (options.solver != Solver::automatic)
    throw InputError("an accumulator chooses its own solver");
  if (!options.weights.empty()) throw InputError("an accumulator takes weights with each chunk");
  if (options.missing != Missing::error) throw InputError("an accumulator takes no missing values");
  if (!options.center) throw InputError("an accumulator always centers");
  const State& s = *state_;
  const SharedSummary all = s.summary ? s.with_waiting_rows() : nullptr;
  const Request request = all ? Request(*all, options, s.result_type)
                              : Request(Samples(s.waiting()), options, s.result_type);
  return Model(fit_request(s.context, request), s.context);
}

}  // namespace gpupca
