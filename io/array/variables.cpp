#include "io/array/variables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "gpupca/error.hpp"
#include "io/array/sparse_files.hpp"

namespace gpupca::io::detail {
namespace {

constexpr std::size_t kMostListed = 30;

/// 0 for a scalar, 1 for a vector, more for a matrix or a stack, and -1 if it is empty.
Index long_axes(const Variable& variable) {
  const std::vector<Index>& shape = variable.shape;
  if (std::count(shape.begin(), shape.end(), 0) > 0) return -1;
  return std::count_if(shape.begin(), shape.end(), [](Index size) { return size > 1; });
}

std::string listing(const std::vector<Variable>& variables) {
  std::string list = variables.empty() ? "\nIt has no variables." : "\nIts variables:";
  for (std::size_t i = 0; i < std::min(variables.size(), kMostListed); ++i) {
    const Variable& variable = variables[i];
    list += fmt::format("\n  {}  {}  {}", excerpt(variable.name), fmt::join(variable.shape, " x "),
                        variable.obstacle);
    list.erase(list.find_last_not_of(' ') + 1);
  }
  return variables.size() > kMostListed ? list + "\n  ..." : list;
}

template <class Test>
std::vector<const Variable*> those(const std::vector<Variable>& variables, const Test& test) {
  std::vector<const Variable*> found;
  for (const Variable& variable : variables) {
    if (test(variable)) found.push_back(&variable);
  }
  return found;
}

const Variable& choose_variable(const std::vector<Variable>& variables, const Wanted& wanted) {
  const std::string& name = wanted.options.variable;
  if (!name.empty()) {
    const Variable* named = find_variable(variables, name);
    if (named == nullptr)
      throw FileError("it has no variable " + excerpt(name) + "." + listing(variables));
    if (named->obstacle.empty()) return *named;
    throw FileError(fmt::format("{} is not a real matrix: {}", excerpt(name), named->obstacle));
  }
  for (const Index least_axes : {2, 1}) {
    const auto plausible = those(variables, [&](const Variable& v) {
      return v.obstacle.empty() && long_axes(v) >= least_axes;
    });
    if (plausible.size() == 1) return *plausible[0];
    for (const Variable* variable : plausible) {
      if (variable->name == wanted.schema.variable) return *variable;
    }
    if (plausible.size() > 1) {
      throw OptionError("it has several matrices." + listing(variables),
                        {{"choose one", {{"variable", "NAME"}}}});
    }
  }
  throw FileError("it holds no matrix of real numbers." + listing(variables));
}

bool is_vector_of(Index size, const Variable& variable) {
  return (variable.obstacle.empty() || variable.obstacle == kTextObstacle) &&
         long_axes(variable) == (size > 1 ? 1 : 0) && !variable.shape.empty() &&
         std::ranges::max(variable.shape) == size;
}

/// The strings of the variable `name`, if there are `size` of them.
std::vector<std::string> strings_called(const std::vector<Variable>& variables,
                                        std::string_view name, Index size) {
  const auto found = those(variables, [&](const Variable& v) {
    return v.name == name && v.obstacle == kTextObstacle && is_vector_of(size, v);
  });
  std::vector<std::string> texts =
      found.empty() ? std::vector<std::string>() : texts_of(found[0]->read());
  return std::ssize(texts) == size ? texts : std::vector<std::string>();
}

/// From the only other vector with an entry for each sample, unless that holds fractions.
void add_labels(const std::vector<Variable>& variables, const Variable& chosen, Data& data) {
  const auto fitting = those(variables, [&](const Variable& v) {
    const bool has_names =
        v.obstacle == kTextObstacle && (v.name == "names" || v.name == "feature_names");
    return &v != &chosen && !has_names && data.view.rows > 1 && is_vector_of(data.view.rows, v);
  });
  if (fitting.size() != 1) return;
  const StoredArray vector = fitting[0]->read();
  std::vector<std::string> labels = texts_of(vector);
  const auto is_fraction = [](const std::string& text) {
    return text.find('.') != std::string::npos;
  };
  if (std::ssize(labels) != data.view.rows) return;
  if (!vector.holds_text() && std::any_of(labels.begin(), labels.end(), is_fraction)) return;
  data.labels = std::move(labels);
  data.notes.push_back(fmt::format("labels are from {}", excerpt(fitting[0]->name)));
}

}  // namespace

const Variable* find_variable(const std::vector<Variable>& variables, std::string_view name) {
  const auto found = std::ranges::find(variables, name, &Variable::name);
  return found == variables.end() ? nullptr : &*found;
}

Data load_variable(const std::vector<Variable>& variables, Habit habit, const Wanted& wanted) {
  const Variable& chosen = choose_variable(variables, wanted);
  const std::string what = "variable " + excerpt(chosen.name);
  Data data = chosen.read_sparse ? sparse_samples(chosen.read_sparse(), habit, wanted, what)
                                 : samples_of(chosen.read(), habit, wanted, what);
  data.schema.variable = chosen.name;
  data.names = strings_called(variables, "names", data.view.rows);
  data.labels = strings_called(variables, "labels", data.view.rows);
  data.schema.feature_names = strings_called(variables, "feature_names", data.view.cols);
  if (data.labels.empty()) add_labels(variables, chosen, data);
  return data;
}

}  // namespace gpupca::io::detail
