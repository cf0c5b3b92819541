// gpupca._native: converts arguments and calls the library without the GIL.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <chrono>

#include "gpupca/gpupca.hpp"
#include "gpupca/io/model_file.hpp"
#include "io/bytes.hpp"
#include "io/names.hpp"
#include "io/report_json.hpp"

namespace gpupca::python {
namespace {

namespace nb = nanobind;
using namespace nb::literals;
using io::SavedModel;

using Input = nb::ndarray<nb::ro, nb::ndim<2>>;
using Output = nb::ndarray<nb::ndim<2>>;
using Vector = nb::ndarray<const double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using NumpyArray = nb::ndarray<nb::numpy>;

nb::dlpack::dtype dtype_of(ElementType type) {
  return with_element_type(type, []<class T>(T) { return nb::dtype<T>(); });
}

template <class Array>
auto view_of(const Array& array) {
  using Void = std::conditional_t<Array::ReadOnly, const void, void>;
  const bool on_gpu = array.device_type() == nb::device::cuda::value ||
                      array.device_type() == nb::device::cuda_managed::value;
  for (const ElementType type : {ElementType::uint8, ElementType::uint16, ElementType::int32,
                                 ElementType::float32, ElementType::float64}) {
    if (array.dtype() != dtype_of(type)) continue;
    return BasicView<Void>{array.data(),
                           type,
                           array.shape_ptr()[0],
                           array.shape_ptr()[1],
                           array.stride(0),
                           array.stride(1),
                           on_gpu ? Memory::device : Memory::host};
  }
  throw nb::type_error("the array's type is not one that the library reads");
}

/// An array that shares a matrix's memory, and keeps `owner`.
template <class Owner>
NumpyArray shared_array(MatrixView view, std::initializer_list<Index> shape,
                        std::unique_ptr<Owner> owner) {
  const std::vector<std::size_t> sizes(shape.begin(), shape.end());
  const nb::capsule keeper(owner.release(),
                           [](void* kept) noexcept { delete static_cast<Owner*>(kept); });
  return {const_cast<void*>(view.data), sizes.size(), sizes.data(), keeper, nullptr,
          dtype_of(view.type)};
}

NumpyArray array_of(Matrix matrix) {
  const MatrixView view = matrix;
  return shared_array(view, {view.rows, view.cols}, std::make_unique<Matrix>(std::move(matrix)));
}

NumpyArray array_of(const std::vector<double>& values, ElementType type = ElementType::float64) {
  auto row = std::make_unique<Matrix>(row_major(values.data(), 1, std::ssize(values)), type);
  const MatrixView view = *row;
  return shared_array(view, {view.cols}, std::move(row));
}

std::vector<double> values_of(const Vector& vector) {
  return {vector.data(), vector.data() + vector.size()};
}

thread_local std::chrono::steady_clock::time_point next_signal_check;
constexpr std::chrono::milliseconds kSignalPeriod(50);  // waiting for the GIL may take 5 ms

/// Runs Python's signal handlers. If one raises, its exception stays set and the work is cancelled.
bool check_signals(const Progress& /*progress*/) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_signal_check) return true;
  next_signal_check = now + kSignalPeriod;
  const nb::gil_scoped_acquire gil;
  return PyErr_CheckSignals() == 0;
}

template <class Work>
auto without_gil(const Work& work) try {
  const nb::gil_scoped_release released;
  next_signal_check = std::chrono::steady_clock::now() + kSignalPeriod;
  return work();
} catch (const Cancelled&) {
  throw nb::python_error();
}

void translate_error(const std::exception_ptr& failure, void* /*payload*/) try {
  std::rethrow_exception(failure);
} catch (const InputError& error) {
  PyErr_SetString(PyExc_ValueError, io::valid_utf8(error.what()).c_str());
} catch (const MemoryError& error) {
  PyErr_SetString(PyExc_MemoryError, error.what());
}

using Count = std::optional<std::variant<Index, double, std::string>>;

Components components_of(const Count& count) {
  if (!count) return Components::all();
  if (const auto* k = std::get_if<Index>(&*count)) return *k;
  if (const auto* share = std::get_if<double>(&*count)) return Components::variance(*share);
  return Components::mle();
}

SavedModel fit_array(const Context& context, const Input& data, const Count& count,
                     std::string_view solver, std::string_view whiten, bool standardize,
                     std::optional<double> tolerance, std::uint64_t seed) {
  const FitOptions options{components_of(count),
                           io::named(io::kSolvers, solver),
                           io::named(io::kWhitenings, whiten),
                           standardize,
                           tolerance,
                           seed};
  const MatrixView view = view_of(data);
  return {without_gil([&] { return fit(context, view, options); }).on(context)};
}

SavedModel assemble(const nb::dict& named) {
  const auto vector = [&](const char* name) { return values_of(nb::cast<Vector>(named[name])); };
  const auto components = nb::cast<Input>(named["components"]);
  const auto report = nb::cast<std::string>(named["report"]);
  return {Model({.components = Matrix(view_of(components), view_of(components).type),
                 .mean = vector("mean"),
                 .mean_remainder = vector("mean_remainder"),
                 .scale = vector("scale"),
                 .singular_values = vector("singular_values"),
                 .explained_variance = vector("explained_variance"),
                 .explained_variance_ratio = vector("explained_variance_ratio"),
                 .noise_variance = nb::cast<double>(named["noise_variance"]),
                 .n_samples = nb::cast<Index>(named["n_samples"]),
                 .whiten = io::named(io::kWhitenings, nb::cast<std::string>(named["whiten"])),
                 .report = report.empty() ? Report() : io::parse_report(report)})};
}

/// What `assemble` takes. The components are the model's own memory, and the rest are copies.
nb::dict parts_of(const SavedModel& saved) {
  const ModelParts& parts = saved.model.parts();
  const MatrixView components = parts.components;
  nb::dict named;
  named["components"] = shared_array(components, {components.rows, components.cols},
                                     std::make_unique<Model>(saved.model));
  named["mean"] = array_of(parts.mean, components.type);
  named["mean_remainder"] = array_of(parts.mean_remainder);
  named["scale"] = array_of(parts.scale);
  named["singular_values"] = array_of(parts.singular_values, components.type);
  named["explained_variance"] = array_of(parts.explained_variance, components.type);
  named["explained_variance_ratio"] = array_of(parts.explained_variance_ratio, components.type);
  named["noise_variance"] = parts.noise_variance;
  named["n_samples"] = parts.n_samples;
  named["whiten"] = name_of(parts.whiten);
  named["report"] = io::report_json(saved.model);
  return named;
}

std::vector<std::string> feature_names_of(const SavedModel& saved) {
  std::vector<std::string> names = saved.schema.feature_names;
  for (std::string& name : names) name = io::valid_utf8(name);
  return names;
}

/// Binds a mapping of rows twice: into a new NumPy array, and into the caller's.
void bind_mapping(nb::class_<SavedModel>& model, const char* name,
                  Matrix (Model::*to_new)(MatrixView) const,
                  void (Model::*to_given)(MatrixView, MutableView) const) {
  model.def(name, [to_new](const SavedModel& saved, const Input& data) {
    const MatrixView view = view_of(data);
    return array_of(without_gil([&] { return (saved.model.*to_new)(view); }));
  });
  model.def(name, [to_given](const SavedModel& saved, const Input& data, const Output& out) {
    const MatrixView from = view_of(data);
    const MutableView to = view_of(out);
    without_gil([&] { (saved.model.*to_given)(from, to); });
  });
}

void bind_measure(nb::class_<SavedModel>& model, const char* name,
                  std::vector<double> (Model::*measure)(MatrixView) const) {
  model.def(name, [measure](const SavedModel& saved, const Input& data) {
    const MatrixView view = view_of(data);
    return array_of(without_gil([&] { return (saved.model.*measure)(view); }));
  });
}

void bind(nb::module_& module) {
  nb::set_leak_warnings(false);  // contexts live until the process ends
  nb::register_exception_translator(translate_error);
  module.def("version", version);

  nb::class_<Context>(module, "Context")
      .def("__init__", [](Context* context, std::string_view backend, int device) {
        new (context) Context({.backend = io::named(io::kBackends, backend),
                               .progress = check_signals,
                               .device = device});
      });

  nb::class_<SavedModel> model(module, "Model");
  model.def("parts", parts_of)
      .def("feature_names", feature_names_of)
      .def("on",
           [](const SavedModel& saved, const Context& context) {
             return SavedModel{saved.model.on(context), saved.schema};
           })
      .def("save", [](SavedModel saved, const std::filesystem::path& path,
                      std::vector<std::string> feature_names) {
        if (feature_names != feature_names_of(saved))
          saved.schema.feature_names = std::move(feature_names);
        without_gil([&] { io::save_model(path, saved); });
      });
  bind_mapping(model, "transform", &Model::transform, &Model::transform);
  bind_mapping(model, "inverse_transform", &Model::inverse_transform, &Model::inverse_transform);
  bind_measure(model, "reconstruction_error", &Model::reconstruction_error);
  bind_measure(model, "hotelling_t2", &Model::hotelling_t2);
  bind_measure(model, "log_likelihood", &Model::log_likelihood);

  module.def("fit", fit_array, "context"_a, "data"_a, "components"_a.none(), "solver"_a, "whiten"_a,
             "standardize"_a, "tolerance"_a.none(), "seed"_a);
  module.def("assemble", assemble);
  module.def("load", [](const std::filesystem::path& path) {
    return without_gil([&] { return io::load_model(path); });
  });
}

}  // namespace
}  // namespace gpupca::python

NB_MODULE(_native, module) { gpupca::python::bind(module); }
