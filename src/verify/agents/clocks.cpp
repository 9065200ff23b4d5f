#include "clocks.hpp"

#include <algorithm>

#include "record_json.hpp"

namespace ibwarden::verify {

AgentClocks::AgentClocks(Agents& agents, const std::vector<std::size_t>& which)
    : readings_(agents.size()) {
  constexpr std::chrono::milliseconds kGoodRoundTrip{1};
  std::vector<os::Clock::time_point> asked(agents.size());
  const auto request = [&](std::size_t agent) {
    asked[agent] = os::Clock::now();
    return text::Json::Object{{"do", "clock"}};
  };
  const auto take = [&](std::size_t agent, const text::Json& answer) {
    const auto round_trip = os::Clock::now() - asked[agent];
    if (readings_[agent] && readings_[agent]->round_trip <= round_trip) return;
    readings_[agent] = {asked[agent] + round_trip / 2, time_at(answer, "now_ns"), round_trip};
  };
  std::vector<std::size_t> unsure = which;
  for (int attempt = 0; attempt < 3 && !unsure.empty(); ++attempt) {
    time_to_reach_all_ = std::max(time_to_reach_all_, agents.ask_in_turn(unsure, request, take));
    std::erase_if(unsure, [&](std::size_t agent) {
      return !readings_[agent] || readings_[agent]->round_trip < kGoodRoundTrip;
    });
  }
}

os::Clock::time_point AgentClocks::earliest_start(std::size_t requests) const {
  constexpr std::chrono::milliseconds kToStartThreads{60};
  constexpr std::chrono::microseconds kToWriteOne{20};
  std::chrono::nanoseconds slowest{};
  for (const auto& reading : readings_) {
    if (reading) slowest = std::max(slowest, reading->round_trip);
  }
  return os::Clock::now() + kToStartThreads + 2 * (slowest + time_to_reach_all_) +
         static_cast<std::int64_t>(requests) * kToWriteOne;
}

std::chrono::nanoseconds AgentClocks::shown_at(std::size_t agent,
                                               os::Clock::time_point time) const {
  const Reading& reading = readings_.at(agent).value();
  return reading.shown + (time - reading.time);
}

std::chrono::nanoseconds AgentClocks::error_at(std::size_t agent,
                                               os::Clock::time_point time) const {
  constexpr int kDriftsOnePartIn = 10'000;  // the worst case without NTP
  const Reading& reading = readings_.at(agent).value();
  return reading.round_trip / 2 + (time - reading.time) / kDriftsOnePartIn;
}

}  // namespace ibwarden::verify
