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

// Switches that hang together below the top tier, such as a pod's leaves; or above the next.
using Group = std::vector<Box>;

struct MapRow {
  unsigned tier = 0;
  std::size_t nodes = 0;  // of the hosts, most have no box
  std::vector<Group> groups;
};

// From the top tier down. Hosts are folded into their switches, but for those that have none, and
// the first few that are gone, or have findings or a cable that failed or was inconclusive. Those
// that are gone with their switch stay in it.
std::vector<MapRow> lay_out(const Atlas& atlas);

}  // namespace ibwarden::report
