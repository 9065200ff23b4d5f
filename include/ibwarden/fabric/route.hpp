#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ibwarden/fabric/forwarding.hpp"
#include "ibwarden/fabric/lids.hpp"

// Where the forwarding tables take a packet, and why it goes no further.
namespace ibwarden {

// What a node does with a packet.
enum class Fate : std::uint8_t {
  onward,
  delivered,
  unread,  // the table's entry is not known
  unseen,  // what is beyond the port is not known
  no_lid,  // the destination has none
  no_entry,
  no_such_port,
  port_down,
  link_inactive,
  wrong_node,
  loop,
};

// The packet may or may not arrive: the snapshot cannot tell.
inline bool is_unknown(Fate fate) { return fate == Fate::unread || fate == Fate::unseen; }

struct Route {
  RouteEnd source;
  RouteEnd destination;
  std::vector<Turn> hops;  // one for each cable crossed
  Fate fate = Fate::delivered;
  PortRef stop;  // where it ended; port 0 if that node chose no port

  bool arrives() const { return fate == Fate::delivered; }
  // The port that each hop leaves by.
  std::vector<PortRef> outputs() const;
};

// One entry of a switch's table, as KnownTable::output() and sweep::Inquiry::output() give it.
using OutputOf = std::function<std::optional<PortNumber>(NodeId, Lid)>;

// By the snapshot's own tables.
Route follow(const Snapshot& snapshot, RouteEnd source, RouteEnd destination);
// Asks each switch on the way once.
Route follow(const Snapshot& snapshot, RouteEnd source, RouteEnd destination,
             const OutputOf& output_of);
// To the destination's base LID. A switch whose table the snapshot lacks is taken to deliver to its
// own hosts, so hosts of one leaf need neither tables nor LIDs. Use it for planning, never for a
// verdict.
Route presumed_route(const Snapshot& snapshot, PortRef source, PortRef destination);

// The steps of follow(), for an analysis that takes all routes at once.

// What a switch does by its entry for a LID: Fate::onward if that is a port.
inline Fate fate_of_entry(std::optional<PortNumber> entry) {
  if (!entry) return Fate::unread;
  return *entry == kNoRoute ? Fate::no_entry : Fate::onward;
}
// Whether a port with no known cable is certainly empty. A damaged dump may have lost the cable.
bool knows_every_cable(const Snapshot& snapshot);
// Fate::onward if the port has a cable that carries data.
Fate fate_at(const Fabric& fabric, PortRef output, bool every_cable_known);

}  // namespace ibwarden
