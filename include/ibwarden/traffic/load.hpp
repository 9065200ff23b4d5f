#pragma once

#include <chrono>
#include <cstdint>
#include <stop_token>
#include <string>
#include <vector>

#include "ibwarden/os/clock.hpp"
#include "ibwarden/traffic/endpoint.hpp"
#include "ibwarden/traffic/histogram.hpp"

// Several one-sided flows at once, measured in a window that other hosts share.
namespace ibwarden::traffic {

// Traffic runs from `start` to the end of the lead-out, and counts only in the intervals between.
struct Window {
  os::Clock::time_point start;
  std::chrono::nanoseconds lead_in{};
  std::chrono::nanoseconds interval{};
  unsigned intervals = 0;
  std::chrono::nanoseconds lead_out{};

  os::Clock::time_point opens() const { return start + lead_in; }
  os::Clock::time_point closes() const { return opens() + interval * intervals; }
  os::Clock::time_point ends() const { return closes() + lead_out; }
};

// After its window, a flow's outstanding requests get this long to complete.
inline constexpr std::chrono::seconds kLongestDrain{2};

struct Stream {
  Endpoint* endpoint = nullptr;
  double messages_per_second = 0;  // 0 keeps its queues full
};

struct StreamResult {
  std::vector<std::uint64_t> bytes;  // written to the peer, in each interval
  std::uint64_t bytes_read = 0;      // from the peer, in all of them
  // At most how long it had nothing outstanding, because this thread came too late to post more.
  std::chrono::nanoseconds ran_dry{};
  // On Soft-RoCE, how long the machine stood still, as a virtual one does on a busy host.
  std::chrono::nanoseconds paused{};
  std::string failure;  // why its queue pairs stopped, if they did

  bool operator==(const StreamResult&) const = default;
};

struct ProbeResult {
  Histogram round_trips;  // one that was never answered counts with the time that it had waited
  std::uint64_t unanswered = 0;
  std::string failure;

  bool operator==(const ProbeResult&) const = default;
};

std::vector<StreamResult> run_streams(const std::vector<Stream>& streams, const Window& window,
                                      const std::stop_token& stop);

// Times paced reads, each on a flow with one queue pair that signals every request.
std::vector<ProbeResult> run_probes(const std::vector<Stream>& probes, const Window& window,
                                    const std::stop_token& stop);

}  // namespace ibwarden::traffic
