#include "core/linalg/scaling.hpp"

namespace gpupca::detail {

std::vector<double> squared_norms(Workspace& ws, MatrixView vectors) {
  if (vectors.empty()) return std::vector<double>(vectors.rows);
  const Buffer origin = ws.zeros(ElementType::float64, 1, vectors.rows);
  const Buffer sums = ws.allocate(ElementType::float64, 2, vectors.rows);
  ws.backend().moments(vectors.transposed(), origin, sums);
  return download(ws, sums.rows(1, 1)).row(0);
}

std::vector<double> norms(Workspace& ws, MatrixView vectors) {
  std::vector<double> roots = squared_norms(ws, vectors);
  for (double& root : roots) root = std::sqrt(root);
  return roots;
}

std::vector<double> inverses_of(std::vector<double> values) {
  for (double& value : values) value = value > 0 ? 1 / value : 0;
  return values;
}

std::vector<double> fix_signs(MutableView components) {
  std::vector<double> signs(components.rows, 1);
  with_real_type(components.type, [&]<class T>(T) {
    for (Index i = 0; i < components.rows; ++i) {
      T* row = components.at<T>(i);
      T largest = 0;
#pragma omp simd reduction(max : largest)
      for (Index j = 0; j < components.cols; ++j) {
        const T size = std::abs(row[j]);
        largest = size > largest ? size : largest;
      }
      const double least = largest * (1 - 1e-3);
      T* end = row + components.cols;
      if (*std::find_if(row, end - 1, [&](T entry) { return std::abs(entry) >= least; }) < 0) {
        std::transform(row, end, row, std::negate<>());
        signs[i] = -1;
      }
    }
  });
  return signs;
}

Table centering_terms(const std::vector<double>& high, const std::vector<double>& low,
                      const std::vector<double>& scale, ElementType type) {
  Table terms(Centered::kTerms, std::ssize(high));
  for (Index j = 0; j < terms.cols(); ++j) {
    const double shift = rounded_to(type, high[j] + low[j]);
    terms(Centered::kShift, j) = shift;
    terms(Centered::kRest, j) = (high[j] - shift) + low[j];
    terms(Centered::kScale, j) = scale.empty() ? 1 : scale[j];
  }
  return terms;
}

Table scaling_terms(const std::vector<double>& factors) {
  Table terms(Centered::kTerms, std::ssize(factors));
  for (Index i = 0; i < terms.cols(); ++i) terms(Centered::kScale, i) = factors[i];
  return terms;
}

void scale_rows(Workspace& ws, MutableView vectors, const std::vector<double>& factors) {
  if (vectors.empty()) return;
  const Buffer terms = upload(ws, scaling_terms(factors).view(), vectors.type);
  ws.backend().convert({vectors, terms, true}, vectors);
}

}  // namespace gpupca::detail
