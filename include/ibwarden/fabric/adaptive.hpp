#pragma once

#include <map>
#include <string>
#include <vector>

#include "ibwarden/fabric/route.hpp"

// Where adaptive routing may take a packet, beside the route of the forwarding tables. That route
// stays in use, since only some transports and adapters let their packets adapt.
namespace ibwarden {

// A bit for each SL.
using LevelSet = std::uint16_t;
inline constexpr LevelSet kEveryLevel = 0xffff;

inline LevelSet level_bit(ServiceLevel sl) { return static_cast<LevelSet>(1U << number(sl)); }
// "SL0-3, 7", "no SL".
std::string levels_text(LevelSet levels);

inline LevelSet levels_of(const AdaptiveRouting& routing) {
  return routing.enabled ? routing.levels : 0;
}
// The SLs for which any switch has adaptive routing turned on.
LevelSet enabled_levels(const Snapshot& snapshot);
// enabled_levels(), and the SLs that any switch forwards by a hash. Those packets also leave the
// routes of the forwarding tables.
LevelSet adaptive_levels(const Snapshot& snapshot);
// False for a switch that did not answer.
bool adapts_every_level(const Snapshot& snapshot, NodeId node);
// Whether the switch may adapt any of these SLs. A switch that did not answer is assumed to adapt
// every SL that some other switch adapts.
bool may_adapt(const Snapshot& snapshot, NodeId node, LevelSet levels);

// Add this to every report that relies on ShortestWays.
NotChecked groups_are_assumed();

// A switch chooses among the ports of a group. Groups are not read, so each is taken to be every
// port that lies on a shortest way to the destination.
class ShortestWays {
 public:
  explicit ShortestWays(const Fabric& fabric) : fabric_(fabric) {}

  // In ascending order. Empty if no cables that carry data lead there, or it is the switch itself.
  std::vector<PortNumber> outputs(NodeId from_switch, PortRef destination);

 private:
  const std::vector<std::uint16_t>& distances_to(NodeId last_switch);

  const Fabric& fabric_;
  std::map<NodeId, std::vector<std::uint16_t>> distances_;  // in cables, by node
};

// The further hops and dead ends that adaptive routing adds to a route.
struct OtherWays {
  struct Hop {
    Turn turn;
    unsigned number = 0;  // from 1, on the shortest way to its switch
  };
  struct Stop {
    Fate fate{};
    PortRef port;  // as Route::stop
  };

  std::vector<Hop> hops;  // in order of number
  std::vector<Stop> stops;

  bool empty() const { return hops.empty() && stops.empty(); }
  std::vector<Turn> turns() const;
};

// Finds the other paths for packets on any of these SLs. Calls `output_of` once for each switch
// that they may reach.
OtherWays other_ways(const Snapshot& snapshot, const Route& route, LevelSet levels,
                     const OutputOf& output_of);
// By the snapshot's own tables.
OtherWays other_ways(const Snapshot& snapshot, const Route& route, LevelSet levels);

}  // namespace ibwarden
