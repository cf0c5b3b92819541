// Galleries, loadings and control limits.

#include <nanobind/stl/tuple.h>

#include "io/base/utf8.hpp"
#include "python/binding.hpp"

namespace gpupca::python {
namespace {

using Texts = std::vector<std::string>;

Texts as_utf8(Texts texts) {
  for (std::string& text : texts) text = io::valid_utf8(text);
  return texts;
}

/// The nearest entries and their distances, a probe after another, and the threshold.
auto identify(const Gallery& gallery, const Input& data, std::string_view metric, Index people,
              std::optional<double> threshold) {
  const MatrixView view = view_of(data);
  const MatchOptions options{io::named(io::kMetrics, metric), people, threshold};
  const Matches matches = without_gil([&] { return gallery.identify(view, options); });
  return std::tuple(matches.entries, array_of(matches.distances), matches.threshold);
}

template <class Data>
auto limits_for(const SavedModel& saved, const Data& data, double alpha) {
  const auto view = view_of(data);
  const ControlLimits limits =
      without_gil([&] { return control_limits(calibrated(saved.model, source_of(view)), alpha); });
  return std::tuple(limits.t2, limits.q);
}

}  // namespace

void bind_analysis(nb::module_& module) {
  nb::class_<Gallery>(module, "Gallery")
      .def("__init__",
           [](Gallery* gallery, const SavedModel& saved, const Input& scores, Texts labels,
              Texts names) {
             const MatrixView view = view_of(scores);
             new (gallery) Gallery(saved.model,
                                   {Matrix(view, view.type), std::move(labels), std::move(names)});
           })
      .def("parts",
           [](const Gallery& gallery) {
             const GalleryParts& parts = gallery.parts();
             return std::tuple(array_of(parts.scores), as_utf8(parts.labels), as_utf8(parts.names));
           })
      .def("with_samples",
           [](const Gallery& gallery, const Input& data, const Texts& labels) {
             const MatrixView view = view_of(data);
             return without_gil([&] { return gallery.with(view, labels); });
           })
      .def("without",
           [](const Gallery& gallery, const Texts& labels) { return gallery.without(labels); })
      .def("identify", identify, "data"_a, "metric"_a, "people"_a, "threshold"_a.none())
      .def("default_threshold", [](const Gallery& gallery, std::string_view metric) {
        return gallery.default_threshold(io::named(io::kMetrics, metric));
      });
  module.def("gallery_of", [](const SavedModel& saved) { return saved.gallery; });
  module.def("with_gallery", [](SavedModel saved, const Gallery& gallery) {
    saved.gallery = gallery;
    return saved;
  });
  module.def("loadings", [](const SavedModel& saved, std::string_view kind) {
    return array_of(loadings(saved.model, io::named(io::kLoadings, kind)));
  });
  module.def("control_limits", limits_for<Sparse>);
  module.def("control_limits", limits_for<Input>);
}

}  // namespace gpupca::python
