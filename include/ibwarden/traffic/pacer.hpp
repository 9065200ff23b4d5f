#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>

#include "ibwarden/os/clock.hpp"

namespace ibwarden::traffic {

// An open-loop schedule: messages fall due at a fixed rate, however late the earlier ones were.
class Pacer {
 public:
  Pacer(double messages_per_second, os::Clock::time_point start)
      : period_(std::nano::den / messages_per_second), start_(start) {}

  os::Clock::time_point next_due() const {
    return start_ + std::chrono::nanoseconds(static_cast<std::int64_t>(
                        std::ceil(static_cast<double>(taken_) * period_)));
  }

  // How many messages are due and not yet taken.
  std::uint64_t due(os::Clock::time_point now) const {
    if (now < next_due()) return 0;
    const auto periods = static_cast<double>((now - start_).count()) / period_;
    return std::max(static_cast<std::uint64_t>(periods), taken_) + 1 - taken_;
  }

  void take(std::uint64_t messages) { taken_ += messages; }

  // Gives up all but the last few that are due, so that a stall is not followed by a flood.
  void limit_backlog(os::Clock::time_point now, std::uint64_t most) {
    taken_ += std::max(due(now), most) - most;
  }

 private:
  double period_;  // in nanoseconds
  os::Clock::time_point start_;
  std::uint64_t taken_ = 0;
};

}  // namespace ibwarden::traffic
