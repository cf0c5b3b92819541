#pragma once

/// Views of OpenCV's matrices. Link OpenCV yourself: libgpupca does not.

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

}  // namespace gpupca
