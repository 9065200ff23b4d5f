#pragma once

#include <vector>

#include "ibwarden/fabric/fabric.hpp"

namespace ibwarden {

inline bool is_unicast(Lid lid) { return lid != Lid{} && number(lid) <= kHighestUnicastLid; }

// With an LMC above 0, a port answers to 2^LMC LIDs from its own.
inline bool holds_lid(const Port& port, Lid lid) {
  return is_unicast(port.lid) && lid >= port.lid &&
         number(lid) < number(port.lid) + (1U << port.lmc);
}

// The planes of a multi-plane adapter are ports with one GUID and one LID. Returns true for every
// plane except the first.
bool is_further_plane(const Fabric& fabric, PortRef port);

// An adapter's port or a switch's port 0, and one of its LIDs.
struct RouteEnd {
  PortRef port;
  Lid lid{};
};

struct SharedLid {
  Lid lid{};
  std::vector<PortRef> ports;
};

// Each set of ports whose LIDs overlap, with the lowest LID that they share.
std::vector<SharedLid> shared_lids(const Fabric& fabric);

}  // namespace ibwarden
