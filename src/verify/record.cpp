#include "ibwarden/verify/record.hpp"

#include "ibwarden/verify/host.hpp"

namespace ibwarden::verify {

std::string Party::label() const { return to_string(Host{host, port.device, port.port}); }

// Soft-RoCE makes GUIDs from MAC addresses, which virtual machines may repeat.
bool Party::same_port_as(const Party& other) const {
  return port.node_guid == other.port.node_guid && port.device == other.port.device &&
         port.port == other.port.port && host_name == other.host_name;
}

std::string name_of(const Phase& phase, const std::vector<Promise>& promises) {
  switch (phase.kind) {
    case PhaseKind::pilot: return "pilot";
    case PhaseKind::alone: return promises.at(phase.subject).name + " alone";
    case PhaseKind::together: return "together";
    case PhaseKind::aggressor: return promises.at(phase.subject).name + " as aggressor";
    default: return "every SL";
  }
}

}  // namespace ibwarden::verify
