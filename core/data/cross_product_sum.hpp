#pragma once

#include <optional>

#include "core/runtime/panels.hpp"
#include "core/runtime/transfers.hpp"

namespace gpupca::detail {

/// A float32 sum of more rows than this is cut into runs that are added in float64.
inline constexpr Index kFloatRunRows = 16384;

/// The lower triangle of A' A, summed as the rows of A arrive.
class CrossProductSum {
 public:
  /// `like` has A's type and layout, and as many rows as will come at most. A real `type` is that
  /// of the arithmetic; int32 takes raw data that holds bytes, and sums (A - 128)' (A - 128)
  /// exactly.
  CrossProductSum(Workspace& ws, MatrixView like, ElementType type);

  void add(const Centered& rows);
  /// That of all ranks. Of the type given, or float64 if there were several runs or ranks.
  Buffer finish() &&;

 private:
  void end_run();

  Workspace& ws_;
  Index depth_;
  Index run_;
  bool has_total_;
  Index step_;
  Index added_ = 0;
  Buffer square_;
  Buffer total_;
  std::optional<Panel> panel_;
};

}  // namespace gpupca::detail
