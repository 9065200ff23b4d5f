#include "ibwarden/report/inventory.hpp"

#include <algorithm>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::report {
namespace {

void sort_by_name(const Fabric& fabric, std::vector<NodeId>& nodes) {
  std::ranges::sort(nodes, {}, [&](NodeId id) {
    return std::tuple(!fabric.node(id).is_switch(), fabric.node(id).name(), id);
  });
}

std::string lids_of(const Port& port) {
  if (port.lid == Lid{}) return "-";
  if (port.lmc == 0) return to_string(port.lid);
  return fmt::format("{}-{}", port.lid, number(port.lid) + (1U << port.lmc) - 1);
}

std::vector<std::string> node_row(const Fabric& fabric, NodeId id) {
  const Node& node = fabric.node(id);
  std::vector<std::string> lids;
  std::vector<std::string> peers;
  for (const PortRef ref : fabric.ports_of(id)) {
    const Port& port = fabric.port(ref);
    if (port.lid != Lid{}) lids.push_back(lids_of(port));
    if (!port.peer) continue;
    peers.push_back(port_name(fabric, *port.peer));
  }
  return {node.name(), to_string(node.guid), lids.empty() ? "-" : text::join(lids, ","),
          std::to_string(node.port_count()),
          node.is_switch() ? std::to_string(peers.size()) : text::join(peers, ", ")};
}

std::string state_of(const Port& port) {
  if (port.state == PortState::unknown) return "-";
  if (port.physical_state == PhysicalState::unknown) return to_string(port.state);
  return fmt::format("{}/{}", port.state, port.physical_state);
}

}  // namespace

Table node_table(const Fabric& fabric, std::vector<NodeId> nodes, NodeType type) {
  std::erase_if(nodes, [&](NodeId id) { return fabric.node(id).type != type; });
  sort_by_name(fabric, nodes);
  Table table{.columns = {to_string(type), "GUID", "LID", "ports",
                          type == NodeType::switch_ ? "cables" : "cabled to"}};
  for (const NodeId id : nodes) table.rows.push_back(node_row(fabric, id));
  return table;
}

Table port_table(const Fabric& fabric, std::vector<NodeId> nodes) {
  sort_by_name(fabric, nodes);
  Table table{
      .columns = {"node", "LID", "port", "state", "rate", "peer", "LID", "port", "peer's GUID"}};
  for (const NodeId id : nodes) {
    const Node& node = fabric.node(id);
    for (const PortRef ref : fabric.ports_of(id)) {
      const Port& port = fabric.port(ref);
      if (ref.port == kManagementPort || (!node.is_switch() && port == Port{})) continue;
      auto& row =
          table.rows.emplace_back(std::vector{node.name(), lids_of(node.addressed_port(ref.port)),
                                              to_string(ref.port), state_of(port)});
      if (!port.peer) continue;
      const Node& peer = fabric.node(port.peer->node);
      row.insert(row.end(),
                 {to_string(port.rate != LinkRate{} ? port.rate : fabric.link_at(ref).rate),
                  peer.name(), lids_of(peer.addressed_port(port.peer->port)),
                  to_string(port.peer->port), to_string(peer.guid)});
    }
  }
  return table;
}

}  // namespace ibwarden::report
