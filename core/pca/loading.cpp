#include "core/pca/loading.hpp"

#include <optional>

#include "core/base/random.hpp"
#include "core/data/cross_product.hpp"
#include "core/data/cross_product_sum.hpp"
#include "gpupca/error.hpp"

namespace gpupca {
namespace {

/// The mean of a few random rows of the first chunk, as a number of the type.
std::vector<double> guess_mean(Job& job, const Request& request, ElementType type) {
  const Samples& data = request.data;
  std::vector<double> guess(data.cols());
  if (request.preparation == Preparation::none) return guess;
  if (job.team().rank() == data.first_owner()) {
    const MatrixView head = data.head();
    const Table origin = job.fetch(head.row_range(0, 1));
    const Index count = 64;
    Random random(request.seed);
    for (Index i = 0; i < count; ++i) {
      const auto at = static_cast<Index>(real(head.rows - 1) * (random.next() + 1) / 2);
      const Table row = job.fetch(head.row_range(at, 1));
      for (Index j = 0; j < head.cols; ++j) guess[j] += row(0, j) - origin(0, j);
    }
    for (Index j = 0; j < head.cols; ++j)
      guess[j] = rounded_to(type, origin(0, j) + guess[j] / real(count));
  }
  job.team().agree(guess, data.first_owner());
  return guess;
}

}  // namespace

Forecast forecast(const Job& job, const Request& request, int ranks) {
  Workload workload = request.workload();
  workload.ranks = ranks;
  const auto plan = [&](Index limit) {
    return plan_route(workload, request.constraints(), job.rates(), limit);
  };
  const MatrixView data = request.data.own();
  if (job.can_read(data)) return {plan(job.memory_limit())};

  const double bytes = real(data.rows) * real(data.cols) * real(size_of(data.type));
  workload.streams = true;
  Forecast best{plan(job.memory_limit()), true};
  if (workload.has_source()) return best;
  workload.streams = false;
  // With the rows' padding, and a share for a more accurate route, should one be needed.
  if (const double room = 0.9 * real(job.memory_limit()) - 1.05 * bytes; room > 0) {
    try {
      const Route resident = plan(static_cast<Index>(room));
      if (resident.seconds <= 2 * best.route.seconds) best = {resident, false};
    } catch (const MemoryError&) {
      // The data fits, but leaves too little to work in.
    }
  }
  best.route.seconds += bytes / job.rates().upload;
  return best;
}

Loaded load(Job& job, const Request& request) {
  if (request.summary != nullptr) {
    const Form form = summary_form(request.contract.result_type());
    return {Dataset(job, *request.summary, form, request.preparation)};
  }
  const Samples& data = request.data;
  if (job.on_host() && request.is_tiny()) return {Dataset(job, data, request.preparation, {})};
  const Team& team = job.team();
  auto [route, streams] = forecast(job, request, team.size());  // refuses too large a job at once
  bool arrives = data.source() != nullptr || !job.can_read(data.own());
  Arrival arrival{.streams = streams, .by_features = data.is_whole() && data.cols() > data.rows()};
  if (!team.is_alone()) {
    arrives = team.least({arrives ? 0.0 : 1.0})[0] == 0;
    const Index kept = streams || job.can_read(data.own()) ? 0 : data.own().rows * data.cols();
    route = plan_route(job, request.workload(), request.constraints(),
                       job.memory_limit() - kept * size_of(data.type()));
  }

  // Where the route needs a square matrix, each chunk is multiplied as it arrives: from a source,
  // or on the device while the next is on the bus. Only the exact product can do without the mean
  // on the Gram side.
  const bool early = arrives && route.forms_square() && route.gram_side == arrival.by_features &&
                     (route.exact || !route.gram_side) && request.selection.fixed_count() != 0;
  if (!early) return {Dataset(job, data, request.preparation, arrival)};

  const auto turned = [gram = route.gram_side](MatrixView view) {
    return gram ? view.transposed() : view;
  };
  std::vector<double> guess;
  Buffer terms;
  if (!route.exact) {
    guess = guess_mean(job, request, route.precision);
    terms = job.send(
        centering_terms(guess, std::vector<double>(data.cols()), {}, route.precision).view(),
        route.precision);
  }
  SquareSum sum(job, turned(data.own()), route.exact ? ElementType::int32 : route.precision);
  arrival.visit = [&](MatrixView chunk) { sum.add({turned(chunk), terms}); };
  Loaded loaded{Dataset(job, data, request.preparation, arrival), route};
  Buffer raw = std::move(sum).finish();
  loaded.square = route.exact
                      ? Square{center_exact_square(job, loaded.data, route, std::move(raw))}
                      : center_shifted_square(job, loaded.data, route, std::move(raw), guess);
  return loaded;
}

}  // namespace gpupca
