#include "core/loading.hpp"

#include <optional>

#include "core/random.hpp"
#include "core/square.hpp"
#include "core/square_sum.hpp"
#include "gpupca/error.hpp"

namespace gpupca {
namespace {

/// The mean of a few random rows, as a number of the type.
std::vector<double> guess_mean(const Request& request, ElementType type) {
  const MatrixView host = request.data;
  std::vector<double> guess(host.cols);
  if (request.preparation == Preparation::none) return guess;
  const Index count = 64;
  Random random(request.seed);
  for (Index i = 0; i < count; ++i) {
    const auto row = static_cast<Index>(real(host.rows - 1) * (random.next() + 1) / 2);
    for (Index j = 0; j < host.cols; ++j) guess[j] += host(row, j) - host(0, j);
  }
  for (Index j = 0; j < host.cols; ++j)
    guess[j] = rounded_to(type, host(0, j) + guess[j] / real(count));
  return guess;
}

}  // namespace

Forecast forecast(const Job& job, const Request& request) {
  const Constraints constraints{request.solver, request.contract.result_type()};
  Workload workload = request.workload();
  const auto plan = [&](Index limit) {
    return plan_route(workload, constraints, job.rates(), limit);
  };
  const MatrixView data = request.data;
  if (job.can_read(data)) return {plan(job.memory_limit())};

  const double bytes = real(data.rows) * real(data.cols) * real(size_of(data.type));
  workload.streams = true;
  Forecast best{plan(job.memory_limit()), true};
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
  const MatrixView data = request.data;
  const auto [route, streams] = forecast(job, request);  // refuses too large a job at once
  if (job.can_read(data)) return {Dataset(job, data, request.preparation, {}), {}, {}};

  // Where the route needs a square matrix, the device multiplies each chunk while the next is on
  // the bus. Only the exact product can do without the mean on the Gram side.

  Arrival arrival{.streams = streams, .by_features = data.cols > data.rows};
  const bool early = route.forms_square() && route.gram_side == arrival.by_features &&
                     (route.exact || !route.gram_side) && request.selection.fixed_count() != 0;
  if (!early) return {Dataset(job, data, request.preparation, arrival), {}, {}};

  const auto turned = [gram = route.gram_side](MatrixView view) {
    return gram ? view.transposed() : view;
  };
  std::vector<double> guess;
  Buffer terms;
  if (!route.exact) {
    guess = guess_mean(request, route.precision);
    terms =
        job.send(centring_terms(guess, std::vector<double>(data.cols), {}, route.precision).view(),
                 route.precision);
  }
  SquareSum sum(job, turned(data), route.exact ? ElementType::int32 : route.precision);
  arrival.visit = [&](MatrixView chunk) { sum.add({turned(chunk), terms}); };
  Loaded loaded{Dataset(job, data, request.preparation, arrival), route, {}};
  loaded.square =
      route.exact ? centre_exact_square(job, loaded.data, route, std::move(sum).finish())
                  : centre_shifted_square(job, loaded.data, route, std::move(sum).finish(), guess);
  return loaded;
}

}  // namespace gpupca
