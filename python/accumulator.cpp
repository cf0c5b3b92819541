#include <nanobind/stl/pair.h>

#include <mutex>

#include "io/base/bytes.hpp"
#include "io/base/names.hpp"
#include "python/binding.hpp"

namespace gpupca::python {
namespace {

/// Python's threads may share one, since they let go of the GIL.
struct SharedAccumulator {
  SharedAccumulator(Accumulator start, Context where)
      : accumulator(std::move(start)), context(std::move(where)) {}

  template <class Work>
  auto use(const Work& work) {
    return without_gil([&] {
      const std::lock_guard lock(mutex);
      return work(accumulator);
    });
  }

  Accumulator copy() {
    return use([&](const Accumulator& mine) { return Accumulator(mine.parts(), context); });
  }

  Accumulator accumulator;
  Context context;
  std::mutex mutex;
};

nb::dict arrays_of(SharedAccumulator& shared) {
  const Accumulator copy = shared.copy();
  const auto [type, summary, rows] = copy.parts();
  nb::dict named;
  named["result_type"] = name_of(type);
  named["waiting_rows"] = array_of(Matrix(rows, rows.type));
  if (!summary) return named;
  named["n_summed"] = summary->n_samples;
  named["mean"] = array_of(summary->mean);
  named["mean_remainder"] = array_of(summary->mean_remainder);
  named["triangle"] = array_of(summary->triangle);
  if (const std::optional<WeightSums>& sums = summary->weights)
    named["weight_sums"] = nb::make_tuple(sums->total, sums->spread, sums->are_integers);
  return named;
}

void from_arrays(SharedAccumulator* shared, const Context& context, const nb::dict& named) {
  const auto rows = nb::cast<Input>(named["waiting_rows"]);
  AccumulatorParts parts{
      io::named(io::kPrecisions, nb::cast<std::string>(named["result_type"])), {}, view_of(rows)};
  if (named.contains("n_summed")) {
    Summary summary{nb::cast<Index>(named["n_summed"]), values_of(nb::cast<Vector>(named["mean"])),
                    values_of(nb::cast<Vector>(named["mean_remainder"])),
                    Matrix(view_of(nb::cast<Input>(named["triangle"])), ElementType::float64)};
    if (named.contains("weight_sums")) {
      const auto sums = nb::cast<nb::tuple>(named["weight_sums"]);
      summary.weights = {summary.n_samples, nb::cast<double>(sums[0]), nb::cast<double>(sums[1]),
                         nb::cast<bool>(sums[2])};
    }
    parts.summary = std::make_shared<const Summary>(std::move(summary));
  }
  new (shared) SharedAccumulator(Accumulator(parts, context), context);
}

template <class Data>
void add_chunk(SharedAccumulator& shared, const Data& chunk, const Weights& weights) {
  shared.use([view = view_of(chunk), numbers = span_of(weights)](Accumulator& mine) {
    mine.add(view, numbers);
  });
}

}  // namespace

void bind_accumulator(nb::module_& module) {
  using Self = SharedAccumulator;
  nb::class_<Self>(module, "Accumulator")
      .def("__init__",
           [](Self* self, const Context& context) {
             new (self) Self(Accumulator(context), context);
           })
      .def("__init__", from_arrays)
      .def("arrays", arrays_of)
      .def("shape",
           [](Self& self) {
             return self.use([](const Accumulator& mine) {
               return std::pair(mine.n_samples(), mine.n_features());
             });
           })
      .def("add", add_chunk<Sparse>, "data"_a, "weights"_a = nb::none())
      .def("add", add_chunk<Input>, "data"_a, "weights"_a = nb::none())
      .def("sum_up", [](Self& self) { self.use([](Accumulator& mine) { mine.sum_up(); }); })
      .def("merge",
           [](Self& self, Self& other) {
             self.use([theirs = other.copy()](Accumulator& mine) { mine.merge(theirs); });
           })
      .def("finish",
           [](Self& self, const FitOptions& options) {
             return SavedModel{
                 self.use([&](const Accumulator& mine) { return mine.finish(options); })};
           })
      .def("feature_variances",
           [](Self& self) {
             return array_of(
                 self.use([](const Accumulator& mine) { return mine.feature_variances(); }));
           })
      .def("save", [](Self& self, const std::filesystem::path& path,
                      const std::vector<std::string>& names) {
        self.use([&](const Accumulator& mine) { io::save_accumulator(path, mine, names); });
      });
  module.def("load_accumulator", [](const std::filesystem::path& path, const Context& context) {
    io::SavedAccumulator saved = without_gil([&] { return io::load_accumulator(path, context); });
    for (std::string& name : saved.feature_names) name = io::valid_utf8(name);
    return std::pair(
        nb::cast(new Self(std::move(saved.accumulator), context), nb::rv_policy::take_ownership),
        saved.feature_names);
  });
}

}  // namespace gpupca::python
