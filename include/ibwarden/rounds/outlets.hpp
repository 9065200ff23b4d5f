#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"

// The output ports of a fabric, numbered so that a record can name them without its snapshot.
namespace ibwarden::rounds {

// The two ends of a cable are neighbours in the list.
using PortId = std::uint32_t;
using Ports = std::vector<PortId>;

inline PortId peer_of(PortId port) { return port ^ 1U; }
inline PortId cable_of(PortId port) { return port / 2; }

struct Outlet {
  std::string node;  // empty for a port of a switch that is not known
  Guid guid{};
  PortNumber port{};
  bool on_switch = false;
  double bits_per_second = 0;  // the rate that the test expects of it
  double trained_bits_per_second = 0;
  double usual_bits_per_second = 0;  // above the trained rate if the link trained too low

  bool operator==(const Outlet&) const = default;
};

using Outlets = std::vector<Outlet>;

inline bool joins_switches(const Outlets& outlets, PortId port) {
  return outlets[port].on_switch && outlets[peer_of(port)].on_switch;
}

// "leaf001 port 5", or "the switch port that faces gpu07 mlx5_3".
std::string name_of(const Outlets& outlets, PortId port);
PortPlace place_of(const Outlets& outlets, PortId port);
// Both its ends, with a switch's first.
void add_cable(Places& places, const Outlets& outlets, PortId end, std::string note = {});

}  // namespace ibwarden::rounds
