#pragma once

#include <cmath>
#include <string>

#include "io/array/stored_array.hpp"

/// float64 holds integers only up to 2^53. Beyond that, as with times in nanoseconds, rounding may
/// be a fair part of a feature's spread.
namespace gpupca::io::detail {

inline bool may_be_rounded(double integer) { return std::abs(integer) >= 0x1p53; }

/// The rounding of one feature to float64. long double holds every 64-bit integer.
class IntegerRounding {
 public:
  void add(long double exact);
  /// Throws FileError if it exceeds 1e-12 of the feature's range, and so might break the contract.
  void require_negligible(const std::string& feature) const;

 private:
  long double min_ = HUGE_VALL;
  long double max_ = -HUGE_VALL;
  long double error_ = 0;
};

/// Checks each feature of an array of 64-bit integers. Other arrays pass.
void require_negligible_rounding(const StoredArray& array, Axis samples);

}  // namespace gpupca::io::detail
