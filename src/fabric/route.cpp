#include "ibwarden/fabric/route.hpp"

#include <algorithm>
#include <set>

namespace ibwarden {
namespace {

Route walk(const Snapshot& snapshot, RouteEnd source, RouteEnd destination,
           const OutputOf& output_of) {
  const Fabric& fabric = snapshot.fabric;
  const bool every_cable_known = knows_every_cable(snapshot);
  std::vector<Turn> hops;
  const auto end = [&](Fate fate, PortRef stop) {
    return Route{source, destination, std::move(hops), fate, stop};
  };
  std::set<NodeId> visited;
  for (PortRef at = source.port;;) {
    Turn turn{at};
    if (fabric.node(at.node).is_switch()) {
      const PortRef own{at.node, kManagementPort};
      if (!visited.insert(at.node).second) return end(Fate::loop, own);
      const auto entry = output_of(at.node, destination.lid);
      if (const Fate fate = fate_of_entry(entry); fate != Fate::onward) return end(fate, own);
      turn = {{at.node, entry.value()}, at.port};
      if (turn.output == own) {
        return end(own == destination.port ? Fate::delivered : Fate::wrong_node, own);
      }
    } else if (!hops.empty()) {
      if (at == destination.port) return end(Fate::delivered, at);
      return end(Fate::wrong_node, hops.back().output);
    }
    const Fate fate = fate_at(fabric, turn.output, every_cable_known);
    if (fate != Fate::onward) return end(fate, turn.output);
    hops.push_back(turn);
    at = fabric.port(turn.output).peer.value();
  }
}

bool carries_data(const Port& port) {
  return port.state == PortState::active || port.state == PortState::unknown;
}

}  // namespace

std::vector<PortRef> Route::outputs() const {
  std::vector<PortRef> ports;
  ports.reserve(hops.size());
  for (const Turn hop : hops) ports.push_back(hop.output);
  return ports;
}

Route follow(const Snapshot& snapshot, RouteEnd source, RouteEnd destination) {
  return follow(snapshot, source, destination,
                [&](NodeId node, Lid lid) { return KnownTable(snapshot, node).output(lid); });
}

Route follow(const Snapshot& snapshot, RouteEnd source, RouteEnd destination,
             const OutputOf& output_of) {
  if (!is_unicast(destination.lid)) {
    return {source, destination, {}, Fate::no_lid, destination.port};
  }
  return walk(snapshot, source, destination, output_of);
}

Route presumed_route(const Snapshot& snapshot, PortRef source, PortRef destination) {
  const Fabric& fabric = snapshot.fabric;
  const auto last = fabric.port(destination).peer;
  const auto output_of = [&](NodeId node, Lid lid) -> std::optional<PortNumber> {
    const bool has_table = snapshot.forwarding && snapshot.forwarding->contains(node);
    if (!has_table && last && last->node == node) return last->port;
    return KnownTable(snapshot, node).output(lid);
  };
  return walk(snapshot, {source, fabric.lid(source)}, {destination, fabric.lid(destination)},
              output_of);
}

bool knows_every_cable(const Snapshot& snapshot) {
  return std::ranges::all_of(snapshot.gaps,
                             [](const Gap& gap) { return gap.what == kForwardingTable; });
}

Fate fate_at(const Fabric& fabric, PortRef output, bool every_cable_known) {
  const Node& node = fabric.node(output.node);
  // Some dumps give only the ports that have a cable.
  if (!node.has_port(output.port)) {
    return every_cable_known || node.switch_settings ? Fate::no_such_port : Fate::unseen;
  }
  const Port& port = node.port(output.port);
  if (!port.peer) {
    const bool down =
        port.state == PortState::down || (port.state == PortState::unknown && every_cable_known);
    return down ? Fate::port_down : Fate::unseen;
  }
  const bool active = carries_data(port) && carries_data(fabric.port(*port.peer));
  return active ? Fate::onward : Fate::link_inactive;
}

}  // namespace ibwarden
