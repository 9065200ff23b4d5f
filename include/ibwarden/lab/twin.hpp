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

// What a port can do: as the source has it, or else as the node's other ports, or else as assumed.
PortSettings abilities_of(const Fabric& fabric, PortRef port);

}  // namespace ibwarden::lab
