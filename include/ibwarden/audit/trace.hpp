#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "ibwarden/fabric/forwarding.hpp"
#include "ibwarden/fabric/report.hpp"

namespace ibwarden::audit {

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

// An adapter's port or a switch's port 0, and one of its LIDs.
struct Endpoint {
  PortRef port;
  Lid lid{};
};

// By name, NAME/PORT, GUID or LID. Throws Error unless that is one port.
Endpoint select_endpoint(const Fabric& fabric, std::string_view words);

struct Route {
  Endpoint source;
  Endpoint destination;
  std::vector<Turn> hops;  // one for each cable crossed
  Fate fate = Fate::delivered;
  PortRef stop;  // where it ended; port 0 if that node chose no port
};

// As KnownTable::output(). A live trace asks the switch.
using OutputOf = std::function<std::optional<PortNumber>(NodeId, Lid)>;

Route follow(const Snapshot& snapshot, Endpoint source, Endpoint destination,
             const OutputOf& output_of);

// Each hop's rate, lane, share and errors. Only the gaps on the route make it incomplete.
Report trace(Snapshot snapshot, const Route& route, ServiceLevel sl);

}  // namespace ibwarden::audit
