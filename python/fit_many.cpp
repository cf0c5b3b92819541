#include <algorithm>
#include <cmath>

#include "python/binding.hpp"

namespace gpupca::python {
namespace {

struct Outcomes {
  std::vector<FitOutcome> items;
  ElementType type;
};

/// `data` has the `count` matrices one below another.
Outcomes fit_stack(const Context& context, const Input& data, Index count,
                   const FitOptions& options) {
  const MatrixView all = view_of(data);
  std::vector<MatrixView> stack(count);
  for (Index i = 0; i < count; ++i)
    stack[i] = all.row_range(i * (all.rows / count), all.rows / count);
  return {without_gil([&] { return fit_many(context, stack, options); }), result_type_of(all.type)};
}

/// A row for each item, with NaN where it has failed or is shorter than the longest.
template <class Part>
NumpyArray stacked(const Outcomes& outcomes, const Part& part_of) {
  std::size_t longest = 0;
  for (const FitOutcome& item : outcomes.items)
    longest = std::max(longest, item.model ? part_of(*item.model).size() : 0);
  Matrix all(outcomes.type, std::ssize(outcomes.items), static_cast<Index>(longest));
  const auto fill = [&]<class T>(T* row) {
    for (const FitOutcome& item : outcomes.items) {
      std::fill_n(row, longest, NAN);
      if (item.model) std::ranges::copy(part_of(*item.model), row);
      row += longest;
    }
  };
  const MutableView out = all.mutable_view();
  out.type == ElementType::float32 ? fill(out.at<float>()) : fill(out.at<double>());
  return array_of(std::move(all));
}

nb::dict stacks_of(const Outcomes& outcomes) {
  nb::dict named;
  named["components"] =
      outcomes.type == ElementType::float32
          ? stacked(outcomes, [](const Model& model) { return model.components().values<float>(); })
          : stacked(outcomes,
                    [](const Model& model) { return model.components().values<double>(); });
  for (const auto& [name, part] : {std::pair("mean", &Model::mean),
                                   {"explained_variance", &Model::explained_variance},
                                   {"explained_variance_ratio", &Model::explained_variance_ratio},
                                   {"singular_values", &Model::singular_values}}) {
    named[name] = stacked(outcomes, std::mem_fn(part));
  }
  return named;
}

std::vector<std::optional<std::string>> errors_of(const Outcomes& outcomes) {
  std::vector<std::optional<std::string>> messages;
  for (const FitOutcome& item : outcomes.items) {
    try {
      static_cast<void>(item.value());
      messages.emplace_back();
    } catch (const Error& error) {
      messages.emplace_back(error.what());
    }
  }
  return messages;
}

}  // namespace

void bind_fit_many(nb::module_& module) {
  nb::class_<Outcomes>(module, "Outcomes")
      .def("stacks", stacks_of)
      .def("errors", errors_of)
      .def("model", [](const Outcomes& outcomes, std::size_t i) {
        return SavedModel{outcomes.items.at(i).value()};
      });
  module.def("fit_many", fit_stack);
}

}  // namespace gpupca::python
