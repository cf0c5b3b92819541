#include <nanobind/stl/tuple.h>

#include "python/binding.hpp"

namespace gpupca::python {
namespace {

Embedding embed(const Context& context, const Input& data, std::optional<Index> count,
                Index neighbors, double regularization, std::uint64_t seed) {
  const LleOptions options{count ? Components(*count) : Components::intrinsic(), neighbors,
                           regularization, seed};
  const MatrixView view = view_of(data);
  return without_gil([&] { return locally_linear_embedding(context, view, options); });
}

/// What unpickle takes.
using Pickled = std::tuple<Input, Input, std::vector<Index>, std::vector<double>, Index, double>;

nb::tuple pickle(const Embedding& embedding) {
  const EmbeddingParts& parts = embedding.parts();
  const ElementType held = parts.samples.type();  // NumPy has no bfloat16
  const ElementType type = held == ElementType::bfloat16 ? ElementType::float32 : held;
  return nb::make_tuple(array_of(Matrix(parts.samples, type)), array_of(parts.coordinates),
                        parts.rows, parts.values, parts.neighbors, parts.regularization);
}

void unpickle(Embedding* embedding, const Pickled& state) {
  const auto& [samples, coordinates, rows, values, neighbors, regularization] = state;
  new (embedding) Embedding({Matrix(view_of(samples), view_of(samples).type),
                             Matrix(view_of(coordinates), ElementType::float64),
                             rows,
                             values,
                             neighbors,
                             regularization,
                             {}});
}

}  // namespace

void bind_manifold(nb::module_& module) {
  nb::class_<Embedding>(module, "Embedding")
      .def("__getstate__", pickle)
      .def("__setstate__", unpickle)
      .def("coordinates", [](const Embedding& self) { return array_of(self.coordinates()); })
      .def("reconstruction_error", &Embedding::reconstruction_error)
      .def("transform", [](const Embedding& self, const Context& context, const Input& data) {
        const MatrixView view = view_of(data);
        return array_of(without_gil([&] { return self.on(context).transform(view); }));
      });
  module.def("embed", embed, "context"_a, "data"_a, "components"_a.none(), "neighbors"_a,
             "regularization"_a, "seed"_a);
  module.def("intrinsic_dimension", [](const Context& context, const Input& data, Index least,
                                       Index most) {
    const MatrixView view = view_of(data);
    return without_gil([&] { return intrinsic_dimension(context, view, {least, most}); });
  });
}

}  // namespace gpupca::python
