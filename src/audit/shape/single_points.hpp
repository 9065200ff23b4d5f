#pragma once

#include <string>
#include <vector>

#include "cabling/cabling.hpp"

namespace ibwarden::audit {

// A cable between switches, or a switch, whose failure would cut off hosts of other switches.
struct SinglePoint {
  PortRef port;  // port 0 for a switch
  std::size_t host_ports = 0;

  bool is_switch() const { return port.port == kManagementPort; }
};

// Single points can be judged only if this is true, because a second path may be in the unseen
// part.
bool sees_every_trunk(const Snapshot& snapshot);

// Cables first, and the worst of each kind first. Those at explained nodes are left out.
std::vector<SinglePoint> single_points_of(const Fabric& fabric, Explained explained = {});

Places places_of_single_points(const Fabric& fabric, const std::vector<SinglePoint>& points);
// "2 cables and 1 switch".
std::string count_single_points(const std::vector<SinglePoint>& points);

}  // namespace ibwarden::audit
