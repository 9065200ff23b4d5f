#pragma once

#include "agents.hpp"

namespace ibwarden::verify {

// Hosts need not agree on the time: each is told a common start by its own clock.
class AgentClocks {
 public:
  // Reads the clocks of these agents.
  AgentClocks(Agents& agents, const std::vector<std::size_t>& which);

  // A time by which this many requests, if they are sent now, will have reached their agents.
  os::Clock::time_point earliest_start(std::size_t requests) const;
  // What the agent's clock shows at one of our times, and at most how wrong that is.
  std::chrono::nanoseconds shown_at(std::size_t agent, os::Clock::time_point time) const;
  std::chrono::nanoseconds error_at(std::size_t agent, os::Clock::time_point time) const;

 private:
  struct Reading {
    os::Clock::time_point time;
    std::chrono::nanoseconds shown;
    std::chrono::nanoseconds round_trip;  // the reading is right to within half of this
  };

  std::vector<std::optional<Reading>> readings_;
  std::chrono::nanoseconds time_to_reach_all_{};
};

}  // namespace ibwarden::verify
