#pragma once

#include "round_runners.hpp"

namespace ibwarden::fleet {

// Whether the flows of a round took the links between switches that the tables say. If they did
// not, a test would credit a port that it never loaded.
class Steering {
 public:
  // Reads the counters of those links, if the routes are to be confirmed.
  Steering(const Field& field, const ReadSent& read_sent, const rounds::Round& round);

  enum class Finding : std::uint8_t { nothing, strayed };
  // Reads them again, and marks the runs that were not steered.
  Finding confirm(std::vector<Attempt>& attempts) const;

 private:
  const Field& field_;
  const ReadSent& read_sent_;
  const rounds::Round& round_;
  Ports trunks_;  // sorted
  std::vector<PortRef> watched_;
  std::vector<std::optional<std::uint64_t>> before_;
};

}  // namespace ibwarden::fleet
