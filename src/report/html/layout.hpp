#pragma once

#include <string>
#include <vector>

#include "atlas.hpp"

namespace ibwarden::report {

// A node on the map.
struct Box {
  NodeId node{};
  std::string label;  // short, and unlike the others in its tier where that can be
  unsigned hosts = 0;
  unsigned bad_hosts = 0;
  unsigned gone_hosts = 0;
  Severity worst = Severity::info;  // here, or at what is folded in here
};

// Switches of one tier that are connected to each other through nearby tiers, such as a pod's
// leaves.
using Group = std::vector<Box>;

struct MapRow {
  unsigned tier = 0;
  std::size_t nodes = 0;  // of the hosts, most have no box
  std::vector<Group> groups;
};

// From the top tier down. A host is shown inside its switch's box. A few get their own box: hosts
// with no switch, and hosts that are gone, have findings, or have a cable that failed or was
// inconclusive. A host that is gone together with its switch stays in the switch's box.
std::vector<MapRow> lay_out(const Atlas& atlas);

}  // namespace ibwarden::report
