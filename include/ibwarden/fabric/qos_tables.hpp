#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "ibwarden/fabric/ids.hpp"

namespace ibwarden {

// The lane of each service level, by SL.
using SlToVl = std::array<VirtualLane, kServiceLevels>;

struct ArbitrationEntry {
  VirtualLane lane{};
  std::uint8_t weight = 0;  // in units of 64 bytes

  auto operator<=>(const ArbitrationEntry&) const = default;
};

using ArbitrationTable = std::vector<ArbitrationEntry>;

// The published accounts of the arbitration rules differ in these two ways.
enum class WeightRule : std::uint8_t {
  whole_packets,  // an entry sends while it has weight left, and what it overspends is forgotten
  with_headers,   // the same, but headers use up weight too
  carried_over,   // an entry keeps its balance from turn to turn
};
// How much the low table sends before the high table is served again.
enum class LowTurn : std::uint8_t { one_packet, whole_entry };

// A switch maps by input port as well as output port. Other nodes have one map, with input 0.
struct SlToVlReading {
  PortNumber input{};
  SlToVl lanes{};

  bool operator==(const SlToVlReading&) const = default;
};

// The QoS tables that were read from one output port.
struct PortQos {
  std::vector<SlToVlReading> sl_to_vl;  // in order of input; only the pairs that were read
  std::optional<ArbitrationTable> low;  // as long as the port's capacity
  std::optional<ArbitrationTable> high;

  bool operator==(const PortQos&) const = default;
};

}  // namespace ibwarden
