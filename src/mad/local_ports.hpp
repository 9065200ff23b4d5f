#pragma once

#include <vector>

#include "ibwarden/fabric/node.hpp"
#include "ibwarden/mad/transport.hpp"

namespace ibwarden::mad {

// A port of this host, as sysfs shows it.
struct HostPort {
  LocalPort id;
  bool infiniband = true;
  bool takes_smps = true;  // a virtual function does not
  PortState state = PortState::unknown;
  int default_p_key_index = 0;
};

std::vector<HostPort> host_ports();

// Throws Error if none fits.
HostPort choose_port(const std::vector<HostPort>& ports, const PortChoice& choice);

}  // namespace ibwarden::mad
