#include <set>

#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/fabric/select.hpp"
#include "ibwarden/text/units.hpp"
#include "routes/fate.hpp"

namespace ibwarden::audit {
namespace {

// A LID or a port's GUID says which port of an adapter is meant, and a LID which of its routes.
std::optional<Endpoint> endpoint_by_number(const Fabric& fabric, std::string_view words) {
  const auto value = text::parse_unsigned(words);
  if (!value || !nodes_named(fabric, words).empty()) return std::nullopt;
  for (const PortRef ref : fabric.ports_of(select_node(fabric, words))) {
    const Port& port = fabric.port(ref);
    if (port.guid == Guid{*value}) return Endpoint{ref, port.lid};
    const auto lid = static_cast<Lid>(*value);
    if (*value <= kHighestUnicastLid && holds_lid(port, lid)) return Endpoint{ref, lid};
  }
  return std::nullopt;
}

PortRef port_by_name(const Fabric& fabric, std::string_view words) {
  const std::size_t slash = words.rfind('/');
  const bool has_port = slash != std::string_view::npos &&
                        text::parse_unsigned(words.substr(slash + 1)) &&
                        nodes_named(fabric, words).empty();
  const NodeId node = select_node(fabric, has_port ? words.substr(0, slash) : words);
  if (!fabric.node(node).is_switch()) return select_port(fabric, words);
  if (has_port) {
    throw Error(fmt::format("'{}' is a port of a switch, and has no LID of its own", words),
                "name the switch alone, or the host on that port");
  }
  return {node, kManagementPort};
}

}  // namespace

Endpoint select_endpoint(const Fabric& fabric, std::string_view words) {
  if (const auto found = endpoint_by_number(fabric, words)) return *found;
  const PortRef port = port_by_name(fabric, words);
  return {port, fabric.lid(port)};
}

Route follow(const Snapshot& snapshot, Endpoint source, Endpoint destination,
             const OutputOf& output_of) {
  const Fabric& fabric = snapshot.fabric;
  const bool every_cable_known = routes::knows_every_cable(snapshot);
  Route route{source, destination};
  const auto end = [&](Fate fate, PortRef stop) {
    std::tie(route.fate, route.stop) = std::pair(fate, stop);
    return route;
  };
  if (!is_unicast(destination.lid)) return end(Fate::no_lid, destination.port);
  std::set<NodeId> visited;
  for (PortRef at = source.port;;) {
    Turn turn{at};
    if (fabric.node(at.node).is_switch()) {
      const PortRef own{at.node, kManagementPort};
      if (!visited.insert(at.node).second) return end(Fate::loop, own);
      const auto output = output_of(at.node, destination.lid);
      if (!output || *output == kNoRoute) return end(output ? Fate::no_entry : Fate::unread, own);
      turn = {{at.node, *output}, at.port};
      if (turn.output == own) {
        return end(own == destination.port ? Fate::delivered : Fate::wrong_node, own);
      }
    } else if (!route.hops.empty()) {
      return at == destination.port ? end(Fate::delivered, at)
                                    : end(Fate::wrong_node, route.hops.back().output);
    }
    const Fate fate = routes::fate_at(fabric, turn.output, every_cable_known);
    if (fate != Fate::onward) return end(fate, turn.output);
    route.hops.push_back(turn);
    at = fabric.port(turn.output).peer.value();
  }
}

}  // namespace ibwarden::audit
