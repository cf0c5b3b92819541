#pragma once

/// Views of OpenCV's matrices, and OpenCV's headers for results. Link OpenCV yourself: libgpupca
/// does not.

#include "gpupca/export.hpp"

#ifdef GPUPCA_HAS_CXX20

#include <algorithm>
#include <limits>
#include <opencv2/core/mat.hpp>

#include "gpupca/gpupca.hpp"

namespace gpupca {

/// The matrix in place, with a sample per row. Each channel of each column is a feature. Throws
/// InputError for more than two dimensions, or a depth that the library does not read.
inline MatrixView view(const cv::Mat& matrix) {
  if (matrix.dims > 2) throw InputError("the cv::Mat has more than 2 dimensions; reshape it first");
  const auto as = [&]<class T>(T) {
    return strided(reinterpret_cast<const T*>(matrix.data), matrix.rows,
                   Index{matrix.cols} * matrix.channels(), static_cast<Index>(matrix.step1()), 1);
  };
  switch (matrix.depth()) {
    case CV_8U: return as(std::uint8_t{});
    case CV_16U: return as(std::uint16_t{});
    case CV_32S: return as(std::int32_t{});
    case CV_32F: return as(float{});
    case CV_64F: return as(double{});
    case CV_8S: return as(std::int8_t{});
    case CV_16S: return as(std::int16_t{});
    case CV_16F: return as(Float16{});
    default:
      throw InputError("the cv::Mat has a depth that gpupca does not read; convert it to CV_32F");
  }
}

/// For the `out` of a model's calls: a matrix of CV_32F or CV_64F.
inline MutableView mutable_view(cv::Mat& matrix) {
  const MatrixView entries = view(matrix);
  return {matrix.data, entries.type, entries.rows, entries.cols, entries.row_stride, 1};
}

/// A result of float32 or float64 as a cv::Mat of one channel, which shares its memory and must not
/// outlive it.
inline cv::Mat as_mat(Matrix& matrix) {
  if (result_type_of(matrix.type()) != matrix.type())
    throw InputError("only float32 and float64 results become a cv::Mat");
  if (std::max(matrix.rows(), matrix.cols()) > std::numeric_limits<int>::max())
    throw InputError("the matrix is too large for a cv::Mat");
  return cv::Mat(static_cast<int>(matrix.rows()),
                 static_cast<int>(matrix.cols()),  // NOLINT: braces would list entries
                 matrix.type() == ElementType::float32 ? CV_32F : CV_64F,
                 matrix.mutable_view().data);
}

}  // namespace gpupca

#endif
