#pragma once

#include <chrono>

#include "core/backend/backend.hpp"

namespace gpupca::detail {

/// Times the stages of one call of the library, and tells the caller's callback how far they are.
class StageTimer {
 public:
  StageTimer(Backend& backend, std::function<bool(const Progress&)> callback)
      : backend_(backend), callback_(std::move(callback)) {}

  /// Ends the current stage, if there is one. The times of stages with the same name add up.
  void begin(std::string_view name);
  /// Reports the fraction of the stage that is done. Throws Cancelled if the callback says so.
  void report(double fraction);
  /// Gives the callback a chance to cancel where the fraction is not known.
  void repeat_report() { report(fraction_); }
  std::vector<StageTime> finish();

 private:
  void end_stage();

  Backend& backend_;
  std::function<bool(const Progress&)> callback_;
  std::string_view stage_;
  double fraction_ = 0;
  std::chrono::steady_clock::time_point start_;
  std::vector<StageTime> stages_;
};

}  // namespace gpupca::detail
