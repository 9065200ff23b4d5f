#pragma once

#include <string>
#include <vector>

#include "ibwarden/fabric/snapshot.hpp"

namespace ibwarden::lab {

// A fabric changed as little as ibsim needs. Its local port is where clients will attach.
struct Twin {
  Snapshot snapshot;
  std::vector<std::string> differences;  // for the user
};

// Throws Error if the fabric has no cable.
Twin twin_of(const Snapshot& snapshot);

// What a port can do. If the source does not say, the port is taken to be like the node's other
// ports, or else gets assumed values.
PortSettings abilities_of(const Fabric& fabric, PortRef port);

}  // namespace ibwarden::lab
