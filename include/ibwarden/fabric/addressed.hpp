#pragma once

#include <vector>

#include "ibwarden/fabric/snapshot.hpp"

// An addressed port has a GUID and a LID: a switch's port 0, or a port of an adapter or router.
namespace ibwarden {

PortRef addressed_port_of(const Fabric& fabric, PortRef port);
// Of a snapshot that has a local port.
PortRef addressed_local_port(const Snapshot& snapshot);
// The addressed ports whose settings were read: each switch's port 0, and the active ports of other
// nodes.
std::vector<PortRef> addressed_ports(const Fabric& fabric);

}  // namespace ibwarden
