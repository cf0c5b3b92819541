#include "core/runtime/stage_timer.hpp"

namespace gpupca::detail {

void StageTimer::begin(std::string_view name) {
  end_stage();
  stage_ = name;
  start_ = std::chrono::steady_clock::now();
  report(0);
}

void StageTimer::report(double fraction) {
  fraction_ = fraction;
  if (callback_ && !callback_({stage_, std::min(fraction, 1.0)})) throw Cancelled();
}

std::vector<StageTime> StageTimer::finish() {
  end_stage();
  return std::move(stages_);
}

void StageTimer::end_stage() {
  if (stage_.empty()) return;
  backend_.synchronize();
  auto entry = std::ranges::find(stages_, stage_, &StageTime::name);
  if (entry == stages_.end()) entry = stages_.insert(entry, {std::string(stage_), 0});
  entry->seconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  stage_ = {};
}

}  // namespace gpupca::detail
