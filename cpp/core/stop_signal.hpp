#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

namespace certree {

// Tells every thread of a search to return what it has. The caller keeps the clock; the work limit
// stops a search at a repeatable point instead. A signal for a part of a search also obeys the
// signal of the whole.
class StopSignal {
 public:
  explicit StopSignal(std::optional<std::int64_t> work_limit = std::nullopt,
                      StopSignal* whole = nullptr)
      : limited_(work_limit.has_value()), work_left_(work_limit.value_or(0)), whole_(whole) {}

  void stop() { stopped_.store(true, std::memory_order_relaxed); }
  bool stopped() const {
    return stopped_.load(std::memory_order_relaxed) || (whole_ && whole_->stopped());
  }

  // Counts one scan of a column against the work limit. False if the search must stop instead.
  bool allows_scan() {
    if (limited_ && work_left_.fetch_sub(1, std::memory_order_relaxed) <= 0) stop();
    return !stopped_.load(std::memory_order_relaxed) && (!whole_ || whole_->allows_scan());
  }

 private:
  const bool limited_;
  std::atomic<std::int64_t> work_left_;
  StopSignal* const whole_;
  std::atomic<bool> stopped_ = false;
};

}  // namespace certree
