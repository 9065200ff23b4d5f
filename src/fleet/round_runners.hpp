#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "roster.hpp"

// Each runs the trials of one round at once, and gives an attempt for each.
namespace ibwarden::fleet {

struct Attempt {
  Run run;  // with only what was measured
  std::optional<verify::Record> experiment;
  std::vector<double> bytes;  // about how many each flow wrote, from start to end
};

// The window is `stretch` times as long. `on_progress` gets the part of the round that is done.
std::vector<Attempt> run_experiments(const Field& field, const Roster& roster,
                                     const rounds::Round& round, unsigned stretch,
                                     const std::function<void(double)>& on_progress);
// Under a policy, each turn uses a different class, since a wrong table may drop one.
std::vector<Attempt> run_transfers(const Field& field, const Roster& roster,
                                   const rounds::Round& round, std::size_t turn);

// How long a round takes on real hardware.
double seconds_of_experiments(const Field& field, const rounds::Round& round);
double seconds_of_transfers(const Field& field);

inline constexpr std::chrono::seconds kWindowOfARound{1};

// Estimates the bytes of the whole phase, assuming the measured rate in the lead-in and lead-out.
inline double bytes_written(const verify::Phase& phase, std::size_t sender) {
  double bytes = 0;
  for (const verify::FlowRecord& flow : phase.senders.at(sender).flows) {
    for (const std::uint64_t some : flow.result.bytes) bytes += static_cast<double>(some);
  }
  return bytes * (1 + 1.5 * (phase.lead / phase.measured()));
}

}  // namespace ibwarden::fleet
