#include <deque>

#include "core/backend/host_backend.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/text.hpp"
#include "core/pca/results.hpp"
#include "core/runtime/backend_choice.hpp"
#include "core/runtime/backend_guard.hpp"
#include "core/runtime/reason.hpp"
#include "core/runtime/validation.hpp"
#include "gpupca/fit.hpp"

namespace gpupca {
namespace {

/// A GPU solves larger matrices one at a time as fast, and `auto` leaves smaller ones to the CPU.
constexpr Index kMostBatchedOrder = 512;
constexpr Index kLeastAutomaticOrder = 48;
constexpr Index kMostBatched = 32768;  // a limit of cuSOLVER's
constexpr double kSecondsPerBatch = 0.05;

/// One matrix on its way through a fit, on one thread of the host.
class Item {
 public:
  Item(MatrixView data, const FitOptions& options, const ContextOptions& limits)
      : backend_(make_host_backend(1)),
        ws_(*backend_, limits),
        request_(Samples(data), options),
        loaded_{std::make_unique<DenseData>(ws_, request_.data, request_.preparation)} {}

  /// The centered data with its shorter side as columns.
  void write_centered(MutableView out) {
    const bool is_wide = request_.data.rows() < request_.data.cols();
    loaded_.method = {is_wide ? Solver::gram : Solver::covariance,
                      {is_wide ? Side::gram : Side::scatter}};
    loaded_.data->for_each_block(loaded_.method.product.side, out.type,
                                 [&](const Centered& all) { convert(ws_, all, out); });
  }

  /// Takes the cross-product of that, with its eigenvalues, ascending, and their vectors.
  void take_solved(MatrixView product, MatrixView values, MatrixView vectors) {
    MatrixView descending = vectors.row_range(vectors.rows - 1, vectors.rows);
    descending.row_stride = -vectors.row_stride;
    loaded_.product = {ws_.copy(product, product.type), loaded_.method.product};
    loaded_.pairs = {{}, ws_.copy(descending, descending.type)};
    for (Index i = values.cols; i-- > 0;)
      loaded_.pairs->values.push_back(std::max(values(0, i), 0.0));
    solved_ = true;
  }

  /// `gpu_error` is empty unless the GPU was tried first.
  ModelParts finish(const std::string& gpu_error) {
    ModelParts parts = fit_loaded(ws_, loaded_, request_);
    Report& report = parts.report;
    report.backend = solved_ ? BackendKind::cuda : BackendKind::cpu;
    if (!solved_) report.gpu_error = gpu_error;
    report.backend_choice = solved_             ? BackendChoice::batch
                            : gpu_error.empty() ? BackendChoice::matrix_per_thread
                                                : BackendChoice::gpu_failed;
    report.reason = describe_fit(report);
    report.stages = ws_.timer().finish();
    report.peak_bytes = ws_.peak_bytes();
    for (const StageTime& stage : report.stages) report.seconds += stage.seconds;
    return parts;
  }

 private:
  std::unique_ptr<Backend> backend_;
  Workspace ws_;
  Request request_;
  Loaded loaded_;
  bool solved_ = false;
};

class ManyFits {
 public:
  ManyFits(const Context& context, std::span<const MatrixView> stack, const FitOptions& options)
      : context_(context),
        stack_(stack),
        options_(options),
        request_(Samples(stack[0]), options),
        threads_(context.threads()),
        order_(std::min(stack[0].rows, stack[0].cols)),
        depth_(std::max(stack[0].rows, stack[0].cols)),
        limits_{.threads = 1,
                .memory_limit = std::max<Index>(1, context.memory_limit() / threads_)},
        outcomes_(stack.size()) {}

  std::vector<FitOutcome> run() && {
    const BackendKind required = BackendGuard::required_by(context_, {stack_[0]});
    const std::optional<double> seconds = seconds_on_one_thread();
    const bool cuda = seconds && wants_cuda(required, *seconds);
    const bool batched = order_ <= kMostBatchedOrder && options_.solver == Solver::automatic;
    if (!seconds || (cuda ? !batched : size() < 2 * Index{threads_})) {
      fit_one_by_one();
    } else {
      if (cuda) fit_on_cuda(required);
      fit_on_cpu(*seconds);
    }
    return std::move(outcomes_);
  }

 private:
  [[nodiscard]] Index size() const { return std::ssize(stack_); }

  /// Nothing if a thread's share of the memory is too little.
  [[nodiscard]] std::optional<double> seconds_on_one_thread() const try {
    const std::unique_ptr<Backend> host = make_host_backend(1);
    return 2e-5 + forecast(Workspace(*host, limits_), request_).method.seconds;
  } catch (const MemoryError&) {
    return std::nullopt;
  }

  [[nodiscard]] bool wants_cuda(BackendKind required, double seconds) const {
    if (required != BackendKind::automatic) return required == BackendKind::cuda;
    return order_ >= kLeastAutomaticOrder &&
           may_use_gpu(context_, seconds * to_double(size()) / threads_);
  }

  void report_progress() const {
    context_.report({"fitting", to_double(done_) / to_double(size())});
  }

  /// Runs `step`, unless this item has failed, and keeps what its entries make it throw.
  template <class Step>
  void guarded(Index item, const Step& step) try {
    if (!outcomes_[item].error) step();
  } catch (const InputError&) {
    outcomes_[item].error = std::current_exception();
  } catch (const MemoryError&) {  // its spectrum may call for a method that needs more
    outcomes_[item].error = std::current_exception();
  }

  void keep(Index item, ModelParts parts) {
    outcomes_[item].model.emplace(std::move(parts), context_);
  }

  void fit_one_by_one() {
    for (; done_ < size(); ++done_)
      guarded(done_, [&] { outcomes_[done_].model = fit(context_, stack_[done_], options_); });
  }

  void fit_on_cpu(double seconds) {
    const Index batch = threads_ * static_cast<Index>(1 + kSecondsPerBatch / seconds);
    for (; done_ < size(); done_ += batch) {
      report_progress();
      run_tasks(threads_, std::min(batch, size() - done_), [&](Index i) {
        const Index item = done_ + i;
        guarded(item,
                [&] { keep(item, Item(stack_[item], options_, limits_).finish(gpu_error_)); });
      });
    }
  }

  void fit_on_cuda(BackendKind required) {
    const auto fall_back = [&](const Error& error) {
      if (required == BackendKind::cuda) throw;
      gpu_error_ = error.what();
    };
    try {
      const BackendGuard guard(context_, BackendKind::cuda);
      Workspace ws(guard.backend(), context_.options());
      const Index buffer =
          std::min({ws.memory_limit(), context_.memory_limit(), Index{2} << 30}) / 4;
      const Index item_bytes =
          8 * padded_stride(ElementType::float64, order_) * (depth_ + 6 * order_);
      const Index batch = std::clamp<Index>(buffer / item_bytes, 1, kMostBatched);
      for (; done_ < size(); done_ += batch) {
        report_progress();
        fit_batch(ws, std::min(batch, size() - done_));
      }
    } catch (const BackendError& error) {
      fall_back(error);
    } catch (const MemoryError& error) {
      fall_back(error);
    }
  }

  /// The host's cores center the matrices and describe the results; the GPU does what lies between.
  void fit_batch(Workspace& ws, Index count) {
    std::vector<MatrixView> views(stack_.begin() + done_, stack_.begin() + done_ + count);
    std::deque<Matrix> fetched;
    for (MatrixView& view : views) {
      if (view.memory == Memory::host) continue;
      ws.backend().require_accessible(view);
      download(ws, view, fetched.emplace_back(view.type, view.rows, view.cols).mutable_view());
      view = fetched.back();
    }
    std::vector<std::optional<Item>> items(count);
    Table centered(count * depth_, order_);
    run_tasks(threads_, count, [&](Index i) {
      guarded(done_ + i, [&] {
        items[i].emplace(views[i], options_, limits_);
        items[i]->write_centered(centered.mutable_view().row_range(i * depth_, depth_));
      });
    });

    const Buffer products = ws.allocate(ElementType::float64, count * order_, order_);
    const Buffer values = ws.allocate(ElementType::float64, count, order_);
    const Buffer vectors = ws.allocate(ElementType::float64, count * order_, order_);
    const Buffer failures = ws.allocate(ElementType::int32, count, 1);
    ws.backend().syrk_many(upload(ws, centered.view(), ElementType::float64), products, count);
    ws.backend().eigh_many(products, values, vectors, failures);
    const std::array solved = {download(ws, products), download(ws, values), download(ws, vectors),
                               download(ws, failures)};

    run_tasks(threads_, count, [&](Index i) {
      guarded(done_ + i, [&] {
        if (solved[3](i, 0) == 0) {
          items[i]->take_solved(solved[0].view().row_range(i * order_, order_),
                                solved[1].view().row_range(i, 1),
                                solved[2].view().row_range(i * order_, order_));
        }
        keep(done_ + i, items[i]->finish("its eigensolver did not converge"));
      });
    });
  }

  const Context& context_;
  std::span<const MatrixView> stack_;
  const FitOptions& options_;
  Request request_;  // of the first matrix
  int threads_;
  Index order_;
  Index depth_;
  ContextOptions limits_;  // of each item
  std::string gpu_error_;
  std::vector<FitOutcome> outcomes_;
  Index done_ = 0;
};

}  // namespace

std::vector<FitOutcome> fit_many(const Context& context, std::span<const MatrixView> stack,
                                 const FitOptions& options) {
  if (stack.empty()) return {};
  for (std::size_t i = 0; i < stack.size(); ++i) {
    const MatrixView view = stack[i];
    require_valid_view(view, "a matrix of the stack");
    if (view.rows != stack[0].rows || view.cols != stack[0].cols || view.type != stack[0].type ||
        view.memory != stack[0].memory) {
      throw InputError(text("matrix ", i, " differs from the first in its shape, type or memory"));
    }
  }
  return ManyFits(context, stack, options).run();
}

}  // namespace gpupca
