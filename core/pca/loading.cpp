#include "core/pca/loading.hpp"

#include <optional>

#include "core/base/random.hpp"
#include "core/data/cross_product.hpp"
#include "core/data/cross_product_sum.hpp"
#include "gpupca/error.hpp"

namespace gpupca::detail {
namespace {

/// The mean of a few random rows of the first chunk, as a number of the type.
std::vector<double> guess_mean(Workspace& ws, const Request& request, ElementType type) {
  const Samples& data = request.data;
  std::vector<double> guess(data.cols());
  if (request.preparation == Preparation::none) return guess;
  if (ws.ranks().rank() == data.first_owner()) {
    const MatrixView head = data.head();
    const Table origin = download(ws, head.row_range(0, 1));
    const Index count = 64;
    Random random(request.seed);
    for (Index i = 0; i < count; ++i) {
      const auto at = static_cast<Index>(to_double(head.rows - 1) * (random.next() + 1) / 2);
      const Table row = download(ws, head.row_range(at, 1));
      for (Index j = 0; j < head.cols; ++j) guess[j] += row(0, j) - origin(0, j);
    }
    for (Index j = 0; j < head.cols; ++j)
      guess[j] = rounded_to(type, origin(0, j) + guess[j] / to_double(count));
  }
  ws.ranks().broadcast(guess, data.first_owner());
  return guess;
}

}  // namespace

Forecast forecast(const Workspace& ws, const Request& request, int ranks) {
  Workload workload = request.workload();
  workload.ranks = ranks;
  const auto plan = [&](Index limit) {
    return choose_plan(workload, request.constraints(), ws.rates(), limit);
  };
  const MatrixView data = request.data.own();
  if (ws.can_read(data)) return {plan(ws.memory_limit())};

  const double bytes = to_double(data.rows) * to_double(data.cols) * to_double(size_of(data.type));
  workload.streams = true;
  Forecast best{plan(ws.memory_limit()), true};
  if (workload.has_source()) return best;
  workload.streams = false;
  // With the rows' padding, and a share for a more accurate route, should one be needed.
  if (const double buffer = 0.9 * to_double(ws.memory_limit()) - 1.05 * bytes; buffer > 0) {
    try {
      const Plan resident = plan(static_cast<Index>(buffer));
      if (resident.seconds <= 2 * best.plan.seconds) best = {resident, false};
    } catch (const MemoryError&) {
      // The data fits, but leaves too little to work in.
    }
  }
  best.plan.seconds += bytes / ws.rates().upload;
  return best;
}

Loaded load(Workspace& ws, const Request& request) {
  if (request.summary != nullptr) {
    const Form form = summary_form(request.contract.result_type());
    return {Dataset(ws, *request.summary, form, request.preparation)};
  }
  const Samples& data = request.data;
  if (ws.on_host() && request.is_tiny()) return {Dataset(ws, data, request.preparation, {})};
  const Collectives& ranks = ws.ranks();
  auto [plan, streams] = forecast(ws, request, ranks.size());  // refuses too large a job at once
  bool arrives = data.source() != nullptr || !ws.can_read(data.own());
  Arrival arrival{.streams = streams, .by_features = data.is_whole() && data.cols() > data.rows()};
  if (!ranks.is_alone()) {
    arrives = ranks.all_reduce_min({arrives ? 0.0 : 1.0})[0] == 0;
    const Index kept = streams || ws.can_read(data.own()) ? 0 : data.own().rows * data.cols();
    plan = choose_plan(ws, request.workload(), request.constraints(),
                       ws.memory_limit() - kept * size_of(data.type()));
  }

  // Where the route needs a square matrix, each chunk is multiplied as it arrives: from a source,
  // or on the device while the next is on the bus. Only the exact product can do without the mean
  // on the Gram side.
  const bool early = arrives && plan.forms_square() && plan.gram_side == arrival.by_features &&
                     (plan.exact || !plan.gram_side) && request.selection.fixed_count() != 0;
  if (!early) return {Dataset(ws, data, request.preparation, arrival)};

  const auto transposed = [gram = plan.gram_side](MatrixView view) {
    return gram ? view.transposed() : view;
  };
  std::vector<double> guess;
  Buffer terms;
  if (!plan.exact) {
    guess = guess_mean(ws, request, plan.precision);
    terms = upload(
        ws, centering_terms(guess, std::vector<double>(data.cols()), {}, plan.precision).view(),
        plan.precision);
  }
  CrossProductSum sum(ws, transposed(data.own()), plan.exact ? ElementType::int32 : plan.precision);
  arrival.visit = [&](MatrixView chunk) { sum.add({transposed(chunk), terms}); };
  Loaded loaded{Dataset(ws, data, request.preparation, arrival), plan};
  Buffer raw = std::move(sum).finish();
  loaded.square = plan.exact ? Square{center_exact_square(ws, loaded.data, plan, std::move(raw))}
                             : center_shifted_square(ws, loaded.data, plan, std::move(raw), guess);
  return loaded;
}

}  // namespace gpupca::detail
