#pragma once

#include <gtest/gtest.h>

#include "gpupca/gpupca.hpp"
#include "tests/support/dense.hpp"

namespace gpupca::test {

/// The float64 SVD of some data, to hold any number of models against.
class Reference {
 public:
  explicit Reference(MatrixView data, bool standardize = false);

  /// Every clause of the accuracy contract.
  [[nodiscard]] testing::AssertionResult holds_for(const Model& model) const;

  [[nodiscard]] const Table& centered() const { return centered_; }
  [[nodiscard]] const std::vector<double>& values() const { return values_; }

 private:
  ElementType result_type_;
  std::vector<long double> mean_;
  std::vector<double> magnitude_;
  Table centered_;
  std::vector<double> values_;
};

}  // namespace gpupca::test
