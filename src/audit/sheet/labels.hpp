#pragma once

#include <string>

#include "ibwarden/fabric/node.hpp"

// What a person finds written on the hardware.
namespace ibwarden::audit {

// "leaf3" of "MF0;leaf3:MQM9700/U1". A director's chip also has its board.
std::string chassis_name(const Node& node);

// "cage 1/17/2" for port 34 of a Quantum-2. Empty where no more is known than the port's number.
std::string port_label(const Node& node, PortNumber port);

// Puts "leaf9" before "leaf10".
bool comes_before(const std::string& a, const std::string& b);

}  // namespace ibwarden::audit
