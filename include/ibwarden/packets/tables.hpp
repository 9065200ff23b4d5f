#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ibwarden/fabric/forwarding.hpp"
#include "ibwarden/os/error.hpp"

// What the model takes from a snapshot. A table that the snapshot lacks is an Error. A setting that
// it lacks is assumed, and added once to `assumed`.
namespace ibwarden::packets {

using Assumptions = std::vector<NotChecked>;
void assume(Assumptions& assumed, NotChecked assumption);

inline constexpr std::uint8_t kNoHighLimit = 255;

struct OutputTables {
  double bits_per_second = 0;
  unsigned mtu = 0;
  unsigned lanes = 0;
  ArbitrationTable high;
  ArbitrationTable low;
  std::uint8_t high_limit = 0;
};

// The error for a table or setting that the model needs and the snapshot lacks. Port 0 stands for
// the whole switch.
Error missing(const Snapshot& snapshot, std::string_view what, PortRef port);

OutputTables tables_of(const Snapshot& snapshot, PortRef output, Assumptions& assumed);

VirtualLane lane_of(const Snapshot& snapshot, Turn turn, ServiceLevel sl, Assumptions& assumed);

// A port without a known table lets every partition through.
bool admits(const Snapshot& snapshot, PortRef port, PartitionKey key);

}  // namespace ibwarden::packets
