// The time and memory of each method, from counts of its operations and bytes.

#include "core/plan/methods.hpp"

#include "core/data/cross_product_sum.hpp"
#include "core/data/samples.hpp"
#include "core/data/tsqr.hpp"
#include "core/plan/error_model.hpp"

namespace gpupca::detail {
namespace {

/// Estimates the methods of one side and precision. That side's cross-product matrix has order m,
/// and each rank sums `depth` products into each of its entries.
class Estimator {
 public:
  Estimator(const Workload& work, const Constraints& allowed, const Machine& machine, Side side,
            ElementType type)
      : work_(work),
        data_(work.data),
        allowed_(allowed),
        machine_(machine),
        costs_(machine.costs),
        base_{.product = {side, type}},
        order_(data_.order(side)),
        m_(to_double(order_)),
        depth_(to_double(divide_up(data_.depth(side), data_.ranks))),
        k_(to_double(work.count)),
        size_(to_double(size_of(type))),
        input_size_(to_double(size_of(data_.type))),
        flops_(costs_.gemm_in(type)) {
    // Every method ends with the components, twice over while they are completed and handed out.
    const double p = to_double(data_.cols);
    base_.bytes = k_ * p * (size_ + 8) + 64 * p + 16384 + panel_bytes();
    if (is_gram())
      base_.seconds = (2 * k_ * m_ * depth_ + k_ * k_ * depth_) / flops_ + convert_seconds();
    if (data_.is_weighted) base_.bytes += 8 * to_double(data_.rows);
    if (data_.is_sparse) {
      // The terms, and a tile of vectors on each side, for two threads.
      base_.bytes += 24 * p + 32 * (m_ + depth_) * to_double(sparse_tile());
      base_.seconds =
          is_gram() ? k_ * sparse_seconds(sparse_tile()) / 2 + k_ * k_ * depth_ / flops_ : 0;
    }
    if (data_.is_local()) return;
    const Index row_bytes = data_.cols * size_of(data_.type);
    // Chunks and slabs lie on the host, so a device's limit does not count them.
    const double counted = data_.streams ? 0 : 1;
    if (data_.has_source())
      base_.bytes += counted * to_double(row_bytes * chunk_rows(machine.memory_limit, row_bytes));
    if (!is_gram()) return;
    // A pass for each slab of columns, and two more for the means and the back-projection.
    const Index column_bytes = data_.rows * size_of(data_.type);
    const Index slab = std::min(data_.cols, slab_columns(machine.memory_limit, column_bytes));
    base_.bytes += counted * to_double(slab * column_bytes);
    base_.seconds += to_double(divide_up(data_.cols, slab) + 2) * read_seconds() +
                     exchange_seconds(to_double(row_bytes) * to_double(data_.rows));
  }

  void add_methods(std::vector<Method>& methods) const {
    // On the Gram side, each product with data that is not local would take many passes.
    const bool implicit = !is_gram() || data_.is_local();
    if (order_ <= costs_.most_eigh_order) methods.push_back(dense());
    if (implicit && allowed_.solver == Solver::randomized) methods.push_back(randomized());
    for (Index block = 4; block <= (data_.has_source() ? 256 : 64); block *= 2) {
      // Where the basis would fill most of the space, the dense eigensolver is faster.
      const bool suits =
          !work_.needs_all_values &&
          3 * fitted::lanczos_vectors(work_.count, block, work_.is_tight) <= 2 * order_;
      if (allowed_.formed_lanczos && suits) methods.push_back(formed_lanczos(block));
      const bool by_name = allowed_.solver == Solver::lanczos && block == 8;
      if (implicit && allowed_.implicit_lanczos && (suits || by_name))
        methods.push_back(implicit_lanczos(block));
    }
  }

  [[nodiscard]] Method svd() const {
    Method method = with(Solver::svd, fastest(Operation::two_gemms));
    const double stack = m_ + to_double(tsqr_panel_rows(costs_, machine_.memory_limit, order_,
                                                        static_cast<Index>(depth_)));
    method.seconds += 2.5 * depth_ * m_ * m_ / (fitted::kQrEfficiency * flops_) +
                      fitted::kSvdPerEigh * costs_.eigh_seconds(order_, order_) + read_seconds() +
                      exchange_seconds(8 * m_ * m_ * to_double(data_.ranks));
    method.bytes += 8 * m_ * (m_ + std::max(stack, 6 * m_ + 2 * k_)) + sparse_copy_bytes();
    return method;
  }

 private:
  [[nodiscard]] bool is_gram() const { return base_.product.side == Side::gram; }

  [[nodiscard]] Index sparse_tile() const { return std::max(kSparseTile, costs_.least_block); }
  [[nodiscard]] double stored() const { return to_double(data_.stored) / to_double(data_.ranks); }

  /// The time of B' B x for each vector of a block. Each tile reads the entries twice, and makes
  /// several passes over its vectors on both sides.
  [[nodiscard]] double sparse_seconds(Index block) const {
    const double tile = to_double(std::min(block, sparse_tile()));
    const double entries =
        std::max(fitted::sparse_entry_flops(tile) / costs_.gemm, 24 / costs_.bandwidth);
    return stored() * entries / tile + 80 * (m_ + depth_) / costs_.bandwidth;
  }

  /// A copy of the entries, for work that needs B's rows, or on a device.
  [[nodiscard]] double sparse_copy_bytes() const {
    return data_.is_sparse ? stored() * (input_size_ + 4) + 8 * depth_ : 0;
  }

  /// The coarsest step that the data needs to be rounded to, or 0 if none is fine enough.
  [[nodiscard]] double rounding_step() const {
    const auto [deviation, value_step, residual_step] = work_.rounding;
    const double step = std::min({deviation / fitted::kCoarsestRounding,
                                  value_step / fitted::kSeparatedHeadroom, residual_step});
    return step * fitted::kFinestRounding >= deviation ? step : 0;
  }

  [[nodiscard]] bool applies(const ProductKind& kind) const {
    if (data_.is_sparse &&
        (kind.arithmetic != Arithmetic::floating_point || kind.operation == Operation::fused))
      return false;
    if (kind.takes_16_bits() && data_.streams) return false;
    // On the Gram side, the back-projection would magnify the errors of rounded data.
    if (kind.rounds_data())
      return !is_gram() && base_.product.precision == ElementType::float32 && rounding_step() > 0;
    // Standardizing scales the terms of a Gram matrix's sums, which are then no integers.
    if (kind.is_exact() && is_gram() && data_.standardized) return false;
    if (kind.takes_bytes()) return data_.holds_bytes;
    if (kind.is_exact())
      return data_.grid_deviation > 0 && data_.grid_deviation <= fitted::kMostGridDeviation;
    if (kind.accumulator != base_.product.precision ||
        (kind.rounds_vectors() && !allowed_.allows_rounding))
      return false;
    return kind.operation != Operation::fused ||
           (kind.input == data_.type && data_.mean_is_small && !data_.streams &&
            (is_gram() ? data_.cols_contiguous : data_.rows_contiguous));
  }

  /// The fastest product that applies, of this operation or the `other`, with its rate on this
  /// data.
  [[nodiscard]] ProductKind fastest(Operation operation,
                                    std::optional<Operation> other = {}) const {
    ProductKind best;
    for (ProductKind kind : machine_.products) {
      if ((kind.operation != operation && kind.operation != other) || !applies(kind)) continue;
      if (kind.takes_16_bits()) {
        kind.rate *= fitted::rounded_efficiency(
            m_,
            kind.is_exact() ? data_.grid_deviation : work_.rounding.deviation / rounding_step());
      }
      // An exact product is worth a little time, since it is never too coarse.
      if (kind.rate > best.rate * (best.is_exact() ? 1.2 : 1)) best = kind;
    }
    return best;
  }

  [[nodiscard]] Method with(Solver solver, const ProductKind& kind) const {
    Method method = base_;
    method.solver = solver;
    method.product.kind = kind;
    method.product.step = kind.rounds_data() ? rounding_step() : 0;
    return method;
  }

  [[nodiscard]] Method dense() const {
    Method method = cross_product();
    const bool is_single = base_.product.precision == ElementType::float32 && data_.is_local() &&
                           data_.has_rows && (work_.is_flat || work_.is_mild) &&
                           costs_.eigh.float32 < 1;
    if (is_single) method.dense_precision = ElementType::float32;
    method.seconds += (is_single ? costs_.eigh.float32 : 1) *
                      costs_.eigh_seconds(order_, work_.needs_all_values ? order_ : work_.count);
    method.bytes += 8 * m_ * ((size_ == 4 ? 4.75 : 3.75) * m_ + 2 * k_);
    return method;
  }

  [[nodiscard]] Method formed_lanczos(Index block) const {
    const double read = memory_seconds(m_ * m_ * size_ / 2) / to_double(block);
    return with_lanczos(cross_product(), block, 2 * m_ * m_ / (costs_.thin * flops_) + read);
  }

  [[nodiscard]] Method implicit_lanczos(Index block) const {
    Method method = with(Solver::lanczos, fastest(Operation::two_gemms, Operation::fused));
    if (data_.is_sparse)
      return with_lanczos(method, block, sparse_seconds(block) + exchange_seconds(8 * m_));
    const bool fused = method.product.kind.operation == Operation::fused;
    const double pass =
        (fused ? method.product.kind.passes * memory_seconds(m_ * depth_ * input_size_)
               : convert_seconds()) +
        read_seconds();
    if (!data_.is_local()) method.bytes += 8 * m_ * to_double(block) * (fused ? 2 : 1);
    return with_lanczos(method, block,
                        4 * m_ * depth_ / method.product.kind.rate + pass / to_double(block) +
                            exchange_seconds(m_ * (8 + size_)));
  }

  [[nodiscard]] Method randomized() const {
    Method method = with(Solver::randomized, fastest(Operation::two_gemms));
    const double size = to_double(first_subspace_size(work_.count, order_));
    method.seconds += fitted::kSubspaceIterations * size * m_ * (4 * depth_ + 12 * size) / flops_;
    method.bytes += size * m_ * (4 * size_ + (data_.is_local() ? 0 : 8)) + 48 * size * size;
    return method;
  }

  /// Bytes on the Gram side are read again for their centering terms, and floats on a grid to make
  /// sure of it.
  [[nodiscard]] bool needs_second_pass(const ProductKind& kind) const {
    return kind.takes_bytes() ? is_gram() : kind.is_exact() && is_floating_point(data_.type);
  }

  /// Forming the matrix, without an eigensolver yet.
  [[nodiscard]] Method cross_product() const {
    Method method =
        with(is_gram() ? Solver::gram : Solver::covariance, fastest(Operation::cross_product));
    const ProductKind& kind = method.product.kind;
    if (data_.has_rows && !(work_.kept && work_.kept->serves(method.product))) {
      method.forming_seconds = m_ * m_ * depth_ / kind.rate +
                               2 * m_ * m_ * size_ / costs_.bandwidth +
                               convert_seconds() * (needs_second_pass(kind) ? 1.5 : 0.5) +
                               read_seconds() + exchange_seconds(4 * m_ * m_);
    }
    if (data_.is_sparse) {
      // A row of B with c entries has c (c + 1) / 2 pairs.
      const double unevenness = is_gram() ? data_.column_unevenness : data_.row_unevenness;
      const double entries = unevenness * stored() / depth_;  // in the row of a typical entry
      const double by_pairs =
          stored() * (1 + entries) / 2 * fitted::sparse_pair_seconds(m_, entries) +
          stored() * fitted::kSparseCopySeconds + 32 * m_ * m_ / costs_.bandwidth;
      method.bytes += sparse_copy_bytes();
      if (by_pairs < method.forming_seconds) {
        method.product.kind.operation = Operation::sparse_pairs;
        method.forming_seconds = by_pairs + exchange_seconds(4 * m_ * m_);
        method.bytes += 16 * m_ * m_;
      }
    }
    method.seconds += method.forming_seconds;
    const bool in_runs = data_.ranks > 1 || depth_ > to_double(run_length(kind));
    const bool two_matrices = kind.takes_16_bits() || (size_ == 8 ? kind.takes_bytes() : in_runs);
    method.bytes += m_ * m_ * (two_matrices ? 12 : size_);
    return method;
  }

  [[nodiscard]] Method with_lanczos(Method method, Index block, double product_seconds) const {
    const Index size =
        std::min(order_, fitted::lanczos_vectors(work_.count, block, work_.is_tight));
    const double basis = to_double(size);
    const double b = to_double(block);
    const double orthogonalizing =
        m_ * (2 * basis + 30 * b) / (fitted::kOrthogonalizingEfficiency * costs_.thin * flops_);
    const double idle = std::max(1.0, to_double(costs_.least_block) / b);
    method.lanczos = {block, (product_seconds + orthogonalizing) * idle + costs_.step_seconds / b};
    const double runs = work_.slowdown * (work_.count_is_known ? 1 : fitted::kGuessedCountPenalty);
    const double test = costs_.eigh_seconds(size, work_.count_is_known ? work_.count : size);
    method.iterating_seconds =
        runs * (basis * method.lanczos.seconds_per_vector + test) + 2 * k_ * basis * m_ / flops_;
    method.seconds += method.iterating_seconds;
    const double capacity =
        to_double(basis_capacity(work_.count, block, work_.is_tight, order_) + block);
    method.bytes += (capacity + k_ + 2 * b) * m_ * size_ + 40 * capacity * capacity;
    return method;
  }

  [[nodiscard]] double read_seconds() const { return m_ * depth_ * input_size_ / data_.read_rate; }

  [[nodiscard]] double exchange_seconds(double bytes) const {
    return data_.ranks > 1 ? bytes / fitted::kNetworkBytesPerSecond : 0;
  }

  [[nodiscard]] double memory_seconds(double bytes) const {
    return bytes / costs_.bandwidth /
           (bytes <= to_double(costs_.cache_bytes) ? fitted::kCacheSpeedup : 1);
  }

  [[nodiscard]] double convert_seconds() const {
    const double upload = data_.streams ? input_size_ / costs_.upload : 0;
    return m_ * depth_ * ((input_size_ + size_ / 2) / costs_.bandwidth + upload);
  }

  [[nodiscard]] double panel_bytes() const {
    const double row = m_ * size_;
    const Index rows =
        panel_rows(costs_, machine_.memory_limit, static_cast<Index>(row), kBlasPanelRows);
    return row * std::min(depth_, to_double(rows)) * (data_.streams ? 3 : 1);  // with its raw copy
  }

  const Workload& work_;
  const DataProfile& data_;
  const Constraints& allowed_;
  const Machine& machine_;
  const CostModel& costs_;
  Method base_;  // what all methods of this side and precision cost
  Index order_;
  double m_, depth_, k_, size_, input_size_, flops_;
};

}  // namespace

std::vector<Method> list_methods(const Workload& work, const Constraints& allowed,
                                 const Machine& machine) {
  const DataProfile& data = work.data;
  std::vector<Method> methods;
  methods.reserve(8);
  const bool has_gram_side = !data.is_sparse || data.ranks == 1;
  for (const Side side : {Side::scatter, Side::gram}) {
    if (side == Side::gram && !has_gram_side) continue;
    const Estimator wide(work, allowed, machine, side, ElementType::float64);
    if ((side == Side::gram) == (has_gram_side && data.rows < data.cols))
      methods.push_back(wide.svd());
    wide.add_methods(methods);
    if (allowed.least_precision == ElementType::float64) continue;
    const std::size_t first = methods.size();
    Estimator(work, allowed, machine, side, ElementType::float32).add_methods(methods);
    const double rank = to_double(std::min(data.rows, data.cols));
    const double risk = work.is_flat || work.is_mild || work.float32_suffices
                            ? 0
                            : fitted::float32_risk(to_double(work.count), rank);
    for (std::size_t i = first; i < methods.size(); ++i) methods[i].seconds *= 1 + risk;
  }
  Solver solver = data.has_rows ? allowed.solver : Solver::covariance;
  if (solver == Solver::gram && !has_gram_side) solver = Solver::automatic;
  std::erase_if(methods, [&](const Method& method) {
    return solver != Solver::automatic && method.solver != solver;
  });
  std::ranges::stable_sort(methods, {}, &Method::seconds);
  return methods;
}

Index basis_capacity(Index count, Index block, bool tight, Index order) {
  const Index capacity =
      round_up(fitted::lanczos_vectors(count, block, tight) * 5 / 4 + 8 * block, block);
  return capacity + 2 * block > order ? order : capacity;
}

}  // namespace gpupca::detail
