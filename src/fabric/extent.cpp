#include "ibwarden/fabric/extent.hpp"

#include <algorithm>
#include <vector>

namespace ibwarden {
namespace {

// For each NodeId, whether a path of cables leads to that node from `start`.
std::vector<bool> nodes_cabled_to(const Fabric& fabric, NodeId start) {
  std::vector<bool> reached(fabric.nodes().size());
  reached[number(start)] = true;
  for (std::vector<NodeId> open = {start}; !open.empty();) {
    const Node& node = fabric.node(open.back());
    open.pop_back();
    for (const Port& port : node.ports) {
      if (!port.peer || reached[number(port.peer->node)]) continue;
      reached[number(port.peer->node)] = true;
      open.push_back(port.peer->node);
    }
  }
  return reached;
}

}  // namespace

std::optional<Gap> gap_in_extent(const Snapshot& snapshot) {
  const Fabric& fabric = snapshot.fabric;
  if (!snapshot.complete() || fabric.nodes().empty()) return std::nullopt;
  const std::vector<Link> links = fabric.links();
  if (links.empty()) {
    const char* why = snapshot.origin.was_swept()
                          ? "the local port has no link; check its cable, or choose another port "
                            "with -C and -P"
                          : "the dump lists no cable, so it is cut short or was taken on a port "
                            "that has no link";
    const PortRef only_node{fabric.ids().front(), kManagementPort};
    return Gap{"the rest of the fabric", why, snapshot.origin.local_port.value_or(only_node)};
  }
  const std::vector<bool> reached = nodes_cabled_to(fabric, links.front().a.node);
  const auto apart =
      std::ranges::find_if(links, [&](const Link& link) { return !reached[number(link.a.node)]; });
  if (apart == links.end()) return std::nullopt;
  return Gap{"the file as one fabric",
             "no cable joins this node to some of the other nodes, so cables are missing or "
             "the file holds two subnets",
             PortRef{apart->a.node, kManagementPort}};
}

}  // namespace ibwarden
