#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ibwarden/fleet/record.hpp"

// What the rates in a record say of each port, and which adapters and links are slow.
namespace ibwarden::fleet {

// A port is slow below this fraction of its rate, with headers counted.
inline constexpr double kEnough = 0.9;

struct PortSpeed {
  double carried = 0;  // the highest rate measured at the port, in bits a second
  double offered = 0;  // the highest rate that it would have carried if nothing were slow
  unsigned round = 0;  // the round in which `carried` was measured
  unsigned retests = 0;
  bool was_on_a_slow_way = false;
  bool may_have_met_a_narrow_way = false;  // so a slow flow is no evidence against it
  bool was_isolated = false;               // on a slow way, all other ports are known to be fast
  bool may_drop = false;        // it was on the way of a flow that moved nothing, and of no other
  bool is_slow = false;         // a culprit names it, alone or among other suspects
  bool is_unexplained = false;  // it is one of several that may be slow

  bool is_cleared() const { return offered > 0 && carried >= kEnough * offered; }
};

struct Culprit {
  enum class Kind : std::uint8_t { adapter, link, adapter_or_cable, one_of_several };

  Kind kind = Kind::link;
  Ports ports;  // an adapter's own, or else the slowest direction of each cable, the slowest first
  double carried = 0;
  std::optional<double> loopback;  // if there is one cable, the rate of its adapter
};

struct Speeds {
  std::vector<PortSpeed> ports;
  std::map<PortId, double> loopbacks;  // by the adapter's port
  std::vector<Culprit> culprits;
  std::vector<const Run*> unsteady;  // slow, though all their ports were fast in other runs
};

// The result points into the record.
Speeds speeds_in(const Record& record);

// Whether the port, its cable or the adapter behind it is slow, or may be.
inline bool is_slowed(const Speeds& speeds, PortId port) {
  return speeds.ports[port].is_slow || speeds.ports[rounds::peer_of(port)].is_slow;
}

inline bool is_cleared_both_ways(const Speeds& speeds, PortId port) {
  return speeds.ports[port].is_cleared() && speeds.ports[rounds::peer_of(port)].is_cleared();
}

}  // namespace ibwarden::fleet
