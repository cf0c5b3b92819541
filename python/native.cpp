// gpupca._native: converts arguments and calls the library without the GIL.

#include "io/array/value_range.hpp"
#include "io/base/bytes.hpp"
#include "io/base/names.hpp"
#include "io/model/report_json.hpp"
#include "io/model/schema_json.hpp"
#include "python/binding.hpp"

namespace gpupca::python {
namespace {

/// One of the classes in gpupca._errors.
template <class... Values>
void raise_error(const char* name, const Values&... values) {
  const nb::object type = nb::module_::import_("gpupca._errors").attr(name);
  PyErr_SetObject(type.ptr(), type(values...).ptr());
}

void translate_error(const std::exception_ptr& failure, void* /*payload*/) try {
  std::rethrow_exception(failure);
} catch (const MissingValueError& error) {
  raise_error("MissingValueError", error.cause());
} catch (const EmptyColumnError& error) {
  raise_error("EmptyColumnError", error.what(), error.column());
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
  return std::get<std::string>(*count) == "mle" ? Components::mle() : Components::intrinsic();
}

void make_options(FitOptions* options, const Count& count, std::string_view solver,
                  std::string_view whiten, bool standardize, std::optional<double> tolerance,
                  std::uint64_t seed, bool center, std::string_view missing, int ddof,
                  bool at_most) {
  new (options) FitOptions{components_of(count),
                           io::named(io::kSolvers, solver),
                           io::named(io::kWhitenings, whiten),
                           standardize,
                           tolerance,
                           seed,
                           center,
                           {},
                           io::named(io::kMissingRules, missing),
                           ddof};
  options->components.is_limit = at_most;
}

/// NumPy does not export ml_dtypes's bfloat16, so such an array comes as its bits.
nb::ndarray<nb::ro> as_bfloat16(const nb::handle& bits) {
  const auto array = nb::cast<Input>(bits);
  return {array.data(),
          {array.shape(0), array.shape(1)},
          bits,
          {array.stride(0), array.stride(1)},
          dtype_of(ElementType::bfloat16)};
}

void make_sparse(Sparse* sparse, bool is_csr, Index rows, Index cols, const Flat& values,
                 const Flat& indices, const Flat& offsets) {
  const bool is_narrow = indices.dtype() == nb::dtype<std::int32_t>();
  if (offsets.dtype() != indices.dtype() ||
      (!is_narrow && indices.dtype() != nb::dtype<std::int64_t>()))
    throw nb::type_error("a sparse matrix's indices and indptr must both be int32, or both int64");
  if (static_cast<Index>(offsets.size()) != (is_csr ? rows : cols) + 1)
    throw InputError(
        "the sparse matrix's indptr does not have the length that its shape calls for");
  new (sparse) Sparse{{is_csr ? Compression::rows : Compression::columns, rows, cols,
                       static_cast<Index>(std::min(values.size(), indices.size())),
                       type_of(values.dtype()), is_narrow ? IndexType::int32 : IndexType::int64,
                       values.data(), indices.data(), offsets.data()},
                      {values, indices, offsets}};
}

/// Rows that Python reads on request: read(first, count) gives an array of one type.
struct Source {
  ElementType type;
  Index rows, cols;
  nb::object read;
  nb::object last = {};  // the chunk that the library is reading
};

const SparseView& rows_of(const Sparse& sparse) { return sparse.view; }

RowSource rows_of(Source& source) {
  const auto read = [&source](Index first, MutableView buffer) {
    const nb::gil_scoped_acquire gil;
    source.last.reset();
    source.last = source.read(first, buffer.rows);
    return view_of(nb::cast<Input>(source.last, false));
  };
  return {source.type, source.rows, source.cols, read, 5e8};
}

template <class Data>
SavedModel fit_rows(const Context& context, Data& data, FitOptions options,
                    const Weights& weights) {
  options.weights = span_of(weights);
  const auto rows = rows_of(data);
  return {without_gil([&] { return fit(context, rows, options); }).on(context)};
}

SavedModel fit_array(const Context& context, const Input& data, FitOptions options,
                     const Weights& weights) {
  options.weights = span_of(weights);
  const MatrixView view = view_of(data);
  SavedModel saved{without_gil([&] { return fit(context, view, options); }).on(context)};
  if (view.memory == Memory::host) saved.schema.values = io::sampled_range(view);
  return saved;
}

SavedModel assemble(const nb::dict& named) {
  const auto vector = [&](const char* name) { return values_of(nb::cast<Vector>(named[name])); };
  const auto components = nb::cast<Input>(named["components"]);
  const auto report = nb::cast<std::string>(named["report"]);
  const auto schema = nb::cast<std::string>(named["schema"]);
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
                 .report = report.empty() ? Report() : io::parse_report(report),
                 .missing = io::named(io::kMissingRules, nb::cast<std::string>(named["missing"])),
                 .feature_variance = vector("feature_variance")}),
          schema.empty() ? io::Schema() : io::parse_schema(nlohmann::ordered_json::parse(schema))};
}

/// What `assemble` takes, but the report and the schema. The components are the model's own memory,
/// and the rest are copies.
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
  named["feature_variance"] = array_of(parts.feature_variance);
  named["noise_variance"] = parts.noise_variance;
  named["n_samples"] = parts.n_samples;
  named["whiten"] = name_of(parts.whiten);
  named["missing"] = name_of(parts.missing);
  return named;
}

std::vector<std::string> feature_names_of(const SavedModel& saved) {
  std::vector<std::string> names = saved.schema.feature_names;
  for (std::string& name : names) name = io::valid_utf8(name);
  return names;
}

/// Binds a method that takes dense or sparse rows and gives a new array.
template <class Data, class Method>
void bind_for(nb::class_<SavedModel>& model, const char* name, Method method) {
  model.def(name, [method](const SavedModel& saved, const Data& data) {
    const auto view = view_of(data);
    return array_of(without_gil([&] { return (saved.model.*method)(view); }));
  });
}

/// Binds a mapping of rows twice: into a new NumPy array, and into the caller's.
void bind_mapping(nb::class_<SavedModel>& model, const char* name,
                  Matrix (Model::*to_new)(MatrixView) const,
                  void (Model::*to_given)(MatrixView, MutableView) const) {
  bind_for<Input>(model, name, to_new);
  model.def(name, [to_given](const SavedModel& saved, const Input& data, const Output& out) {
    const MatrixView from = view_of(data);
    const MutableView to = view_of(out);
    without_gil([&] { (saved.model.*to_given)(from, to); });
  });
}

void bind_measure(nb::class_<SavedModel>& model, const char* name,
                  std::vector<double> (Model::*of_dense)(MatrixView) const,
                  std::vector<double> (Model::*of_sparse)(const SparseView&) const) {
  bind_for<Sparse>(model, name, of_sparse);
  bind_for<Input>(model, name, of_dense);
}

void bind(nb::module_& module) {
  nb::set_leak_warnings(false);  // contexts live until the process ends
  nb::register_exception_translator(translate_error);
  module.def("version", version);
  module.def("as_bfloat16", as_bfloat16);

  nb::class_<Context>(module, "Context")
      .def("__init__",
           [](Context* context, std::string_view backend, int device) {
             new (context) Context({.backend = io::named(io::kBackends, backend),
                                    .progress = check_signals,
                                    .device = device});
           })
      .def("limited", [](const Context& context, int threads, Index memory_limit) {
        ContextOptions options = context.options();
        options.threads = threads;
        options.memory_limit = memory_limit;
        return context.with(std::move(options));
      });
  module.def(
      "listen",
      [](nb::handle listener) { progress_listener = listener.is_none() ? nb::handle() : listener; },
      "listener"_a.none());

  nb::class_<Source>(module, "Source")
      .def("__init__", [](Source* source, const Input& example, Index rows, nb::object read) {
        new (source) Source{view_of(example).type, rows, view_of(example).cols, std::move(read)};
      });

  nb::class_<Sparse>(module, "Sparse").def("__init__", make_sparse);

  nb::class_<SavedModel> model(module, "Model");
  model.def("parts", parts_of)
      .def("report", [](const SavedModel& saved) { return io::report_json(saved.model); })
      .def("schema", [](const SavedModel& saved) { return io::schema_json(saved.schema).dump(); })
      .def("feature_names", feature_names_of)
      .def("as_affine",
           [](const SavedModel& saved) {
             Affine affine = saved.model.as_affine();
             return nb::make_tuple(array_of(std::move(affine.weights)), array_of(affine.offset));
           })
      .def("on",
           [](const SavedModel& saved, const Context& context) {
             // A model that has been in another context shares no device memory with this one.
             static const Context elsewhere;
             return SavedModel{saved.model.on(elsewhere).on(context)};
           })
      .def("save", [](SavedModel saved, const std::filesystem::path& path,
                      std::vector<std::string> feature_names) {
        if (feature_names != feature_names_of(saved))
          saved.schema.feature_names = std::move(feature_names);
        without_gil([&] { io::save_model(path, saved); });
      });
  bind_for<Sparse>(model, "transform",
                   nb::overload_cast<const SparseView&>(&Model::transform, nb::const_));
  bind_mapping(model, "transform", &Model::transform, &Model::transform);
  bind_mapping(model, "inverse_transform", &Model::inverse_transform, &Model::inverse_transform);
  bind_for<Input>(model, "impute", nb::overload_cast<MatrixView>(&Model::impute, nb::const_));
  bind_measure(model, "reconstruction_error", &Model::reconstruction_error,
               &Model::reconstruction_error);
  bind_measure(model, "hotelling_t2", &Model::hotelling_t2, &Model::hotelling_t2);
  bind_measure(model, "log_likelihood", &Model::log_likelihood, &Model::log_likelihood);

  nb::class_<FitOptions>(module, "Options")
      .def("__init__", make_options, "components"_a.none(), "solver"_a, "whiten"_a, "standardize"_a,
           "tolerance"_a.none(), "seed"_a, "center"_a = true, "missing"_a = "error", "ddof"_a = 0,
           "at_most"_a = false);
  module.def("fit", fit_rows<Source>, "context"_a, "data"_a, "options"_a, "weights"_a = nb::none());
  module.def("fit", fit_rows<const Sparse>, "context"_a, "data"_a, "options"_a,
             "weights"_a = nb::none());
  module.def("fit", fit_array, "context"_a, "data"_a, "options"_a, "weights"_a = nb::none());
  bind_accumulator(module);
  bind_analysis(module);
  bind_fit_many(module);
  bind_manifold(module);
  module.def("assemble", assemble);
  module.def("load", [](const std::filesystem::path& path) {
    return without_gil([&] { return io::load_model(path); });
  });
}

}  // namespace
}  // namespace gpupca::python

NB_MODULE(_native, module) { gpupca::python::bind(module); }
