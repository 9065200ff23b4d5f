#pragma once

#include <vector>

#include "ibwarden/fabric/snapshot.hpp"

// An addressed port has a GUID and a LID: a switch's port 0, or a port of an adapter or router.
namespace ibwarden {

PortRef addressed_port_of(const Fabric& fabric, PortRef port);
// Of a snapshot that has a local port.
PortRef addressed_local_port(const Snapshot& snapshot);
// Those whose settings were read: the switches' ports 0, and the other nodes' that are active.
std::vector<PortRef> addressed_ports(const Fabric& fabric);

}  // namespace ibwarden
