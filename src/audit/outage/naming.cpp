#include "ibwarden/audit/outage.hpp"

namespace ibwarden::audit {
namespace {

void take_out_port(const Fabric& fabric, PortRef port, Outage& outage) {
  const Node& node = fabric.node(port.node);
  if (!node.has_port(port.port) || !fabric.port(port).peer) {
    throw Error("no cable is known in " + port_name(fabric, port),
                "name a port that 'ibwarden discover --list links' shows");
  }
  outage.cables.insert(fabric.link_at(port).a);
}

void take_out_node(const Fabric& fabric, NodeId id, Outage& outage) {
  if (fabric.node(id).is_switch()) {
    outage.switches.insert(id);
    return;
  }
  for (const PortRef port : fabric.ports_of(id)) {
    if (fabric.port(port).peer) take_out_port(fabric, port, outage);
  }
}

}  // namespace

Outage outage_named(const Fabric& fabric, const std::vector<std::string>& words) {
  const Resolver resolver(fabric);
  Outage outage;
  for (const std::string& word : words) {
    const Selection selection = resolver.find(word);
    if (selection.found.empty() || !selection.missing.empty()) {
      throw Error(
          fmt::format("'{}' names no switch, host or port of the fabric",
                      selection.missing.empty() ? word : selection.missing.front()),
          "write it like spine002 or leaf001/5; 'ibwarden discover --list nodes' shows them");
    }
    for (const Match& match : selection.found) {
      if (match.port) {
        take_out_port(fabric, {match.node, *match.port}, outage);
      } else {
        take_out_node(fabric, match.node, outage);
      }
    }
  }
  return outage;
}

}  // namespace ibwarden::audit
