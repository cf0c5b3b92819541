// A model as the results of MATLAB's `pca`. Those do not say how to read new data or to whiten it,
// so the bytes of the model's .npz archive lie beside them.

#include <algorithm>

#include "gpupca/io/model_file.hpp"
#include "io/array/mat.hpp"
#include "io/base/files.hpp"

namespace gpupca::io {
namespace {

/// MATLAB's variables, in float64. A row-major k x p matrix is a column-major p x k one.
class MatlabResults {
 public:
  explicit MatlabResults(const Model& model)
      : coeff_(model.components(), ElementType::float64),
        mu_(model.parts().mean),
        explained_(model.parts().explained_variance_ratio) {
    const ModelParts& parts = model.parts();
    for (std::size_t j = 0; j < mu_.size(); ++j) mu_[j] += parts.mean_remainder[j];
    for (double& fraction : explained_) fraction *= 100;
    const Index k = model.n_components();
    const Index p = model.n_features();
    arrays = {{"coeff", coeff_, {p, k}},
              {"latent", row_major(parts.explained_variance.data(), 1, k), {k, 1}},
              {"mu", row_major(mu_.data(), 1, p), {1, p}},
              {"explained", row_major(explained_.data(), 1, k), {k, 1}}};
    if (!parts.scale.empty())
      arrays.push_back({"sigma", row_major(parts.scale.data(), 1, p), {1, p}});
  }
  MatlabResults(const MatlabResults&) = delete;
  MatlabResults& operator=(const MatlabResults&) = delete;

  std::vector<MatArray> arrays;

 private:
  Matrix coeff_;
  std::vector<double> mu_, explained_;
};

SavedModel read_matlab_model(const std::vector<Variable>& variables, const Context& context) {
  const Variable* archive = find_variable(variables, kModelVariable);
  if (archive == nullptr)
    throw FileError("gpupca did not write it; another program's model can only be compared");
  SavedModel saved = model_from_bytes(archive->read().bytes.view, context);
  const MatlabResults expected(saved.model);
  for (const MatArray& array : expected.arrays) {
    const Variable* found = find_variable(variables, array.name);
    if (!array.packed.empty() &&
        (found == nullptr || found->read().bytes.view != bytes_of(array.packed)))
      throw FileError("its '" + array.name + "' has been changed, so it can only be compared");
  }
  return saved;
}

}  // namespace

void save_model_as_mat(const std::filesystem::path& path, const SavedModel& saved) {
  const std::string archive = model_to_bytes(saved);
  MatlabResults results(saved.model);
  const Index size = std::ssize(archive);
  results.arrays.push_back(
      {kModelVariable, row_major(unsigned_bytes(archive), 1, size), {1, size}});
  write_mat(path, results.arrays, {{"feature_names", saved.schema.feature_names}});
}

SavedModel load_model_from_mat(const std::filesystem::path& path, const Context& context) {
  return reading(path, [&] {
    std::optional<SavedModel> saved;
    visit_mat(path, read_file(path).view, [&](const std::vector<Variable>& variables) {
      saved = read_matlab_model(variables, context);
    });
    return std::move(*saved);
  });
}

}  // namespace gpupca::io
