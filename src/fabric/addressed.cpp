#include "ibwarden/fabric/addressed.hpp"

namespace ibwarden {

PortRef addressed_port_of(const Fabric& fabric, PortRef port) {
  return fabric.node(port.node).is_switch() ? PortRef{port.node, kManagementPort} : port;
}

std::vector<PortRef> addressed_ports(const Fabric& fabric) {
  std::vector<PortRef> ports;
  for (const NodeId id : fabric.ids()) {
    for (const PortRef port : fabric.ports_of(id)) {
      const bool wanted = fabric.node(id).is_switch()
                              ? port.port == kManagementPort
                              : fabric.port(port).state == PortState::active;
      if (wanted && fabric.port(port).settings) ports.push_back(port);
    }
  }
  return ports;
}

PortRef addressed_local_port(const Snapshot& snapshot) {
  return addressed_port_of(snapshot.fabric, snapshot.origin.local_port.value());
}

}  // namespace ibwarden
