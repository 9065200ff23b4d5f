#pragma once

#include <optional>
#include <vector>

#include "ibwarden/fabric/node.hpp"
#include "ibwarden/mad/transport.hpp"

namespace ibwarden::mad {

// A port of this host, as sysfs shows it.
struct HostPort {
  LocalPort id;
  bool infiniband = true;
  bool takes_smps = true;  // a virtual function does not, nor a multi-plane adapter's own device
  PortState state = PortState::unknown;
  int default_p_key_index = 0;
};

// A multi-plane adapter is two devices with one port GUID. The main device handles only the general
// services. A sub-device, with a port for each plane, handles only subnet management.
struct ChosenPort {
  HostPort management;
  std::optional<HostPort> services;  // if that is another device
};

std::vector<HostPort> host_ports();

// Throws Error if none fits.
ChosenPort choose_port(const std::vector<HostPort>& ports, const PortChoice& choice);

}  // namespace ibwarden::mad
