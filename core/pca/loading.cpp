#include "core/pca/loading.hpp"

#include "core/base/host_memory.hpp"
#include "core/data/sparse_data.hpp"
#include "core/plan/planner.hpp"
#include "core/runtime/backend_choice.hpp"

namespace gpupca::detail {

Forecast forecast(const Workspace& ws, const Request& request) {
  Workload workload = request.workload(request.profile());
  const auto best_within = [&](Index limit) {
    return first_plan(workload, request.constraints(),
                      {ws.costs(), ws.capabilities().products, limit})
        .method;
  };
  const MatrixView data = request.data.own();
  if (ws.can_read(data)) return {best_within(ws.memory_limit())};
  if (workload.data.is_sparse) {
    // A device holds S and S' with float64 values, and the host makes one of them.
    const Index stored = request.data.sparse()->stored();
    const Index bytes = 2 * 12 * stored + 8 * (data.rows + data.cols);
    require_memory(to_double(bytes), ws.memory_limit());
    Forecast resident{best_within(ws.memory_limit() - bytes)};
    resident.method.seconds +=
        to_double(bytes) / ws.costs().upload + to_double(stored) * fitted::kSparseCopySeconds;
    return resident;
  }

  const double bytes = to_double(data.rows) * to_double(data.cols) * to_double(size_of(data.type));
  workload.data.streams = true;
  Forecast best{best_within(ws.memory_limit()), true};
  if (request.data.source() != nullptr) return best;
  workload.data.streams = false;
  // This leaves memory for the rows' padding, and for a more accurate method, should one be needed.
  if (const double left = 0.9 * to_double(ws.memory_limit()) - 1.05 * bytes; left > 0) {
    try {
      const Method resident = best_within(static_cast<Index>(left));
      if (resident.seconds <= 2 * best.method.seconds) best = {resident, false};
    } catch (const MemoryError&) {
      // The data fits, but leaves too little to work in.
    }
  }
  best.method.seconds += bytes / ws.costs().upload;
  return best;
}

Report run_request(const Context& context, const Request& request,
                   const std::function<Report(Workspace&)>& work, const Collectives& ranks) {
  const auto seconds = [&](const Workspace& ws) {
    return ws.on_host() && request.is_tiny() ? 0 : forecast(ws, request).method.seconds;
  };
  return run_on_best_backend(context, {request.data.own(), request.output}, seconds, work, ranks);
}

Loaded load(Workspace& ws, const Request& request) {
  const Preparation preparation = request.preparation;
  if (request.summary != nullptr)
    return {std::make_unique<SummaryData>(
        ws, *request.summary, holds_factor(request.contract.result_type()), preparation)};
  const Samples& data = request.data;
  if (data.sparse()) return {std::make_unique<SparseData>(ws, data, preparation)};
  if (ws.on_host() && request.is_tiny())
    return {std::make_unique<DenseData>(ws, data, preparation)};
  auto [method, streams] = forecast(ws, request);  // which refuses too large a fit at once
  const Arrival arrival{streams, data.profile().is_local() && data.cols() > data.rows()};
  const bool is_in_place = ws.ranks().all(data.source() == nullptr && ws.can_read(data.own()));
  if (!ws.ranks().is_alone()) {
    const Index kept = streams || ws.can_read(data.own()) ? 0 : data.own().rows * data.cols();
    method = plan_together(ws, ws.memory_limit() - kept * size_of(data.type()),
                           [&](const Machine& machine) {
                             return first_plan(request.workload(request.profile()),
                                               request.constraints(), machine);
                           })
                 .method;
  }

  // Data that has to come from a source or over the bus is multiplied as it arrives. On the Gram
  // side, only the exact product can do without the mean.
  const bool is_gram = method.product.side == Side::gram;
  if (is_in_place || data.weighting() != nullptr || !method.forms_cross_product() ||
      is_gram != arrival.by_features || (is_gram && !method.product.kind.takes_bytes()) ||
      request.selection.fixed_count() == 0)
    return {std::make_unique<DenseData>(ws, data, preparation, arrival)};
  Loaded loaded{nullptr, method, {{}, method.product}};
  loaded.data = std::make_unique<DenseData>(ws, data, preparation, arrival, loaded.product,
                                            request.options.seed);
  return loaded;
}

}  // namespace gpupca::detail
