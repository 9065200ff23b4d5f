#include "ibwarden/fabric/names.hpp"
#include "shape.hpp"

// When every leaf has lost uplinks, none is left to compare with. The spines may still show it.
namespace ibwarden::audit {
namespace {

using Downlinks = std::map<NodeId, std::size_t>;  // how many cables lead to each switch below

bool are_like_switches(const Node& a, const Node& b) {
  const auto kind_of = [](const Node& node) {
    return std::tuple(node.device_id, family_of(node), is_spine_chip(node));
  };
  return kind_of(a) == kind_of(b);
}

// How many cables `own` lacks, or 0 if it has any that `other` does not.
std::size_t shortfall(const Downlinks& own, const Downlinks& other) {
  std::size_t lacking = 0;
  for (const auto& [lower, cables] : other) lacking += cables;
  for (const auto& [lower, cables] : own) {
    const auto same = other.find(lower);
    if (same == other.end() || same->second < cables) return 0;
    lacking -= cables;
  }
  return lacking;
}

}  // namespace

void check_downlinks(Shape& shape, const std::vector<NodeId>& lower_switches, Report& report) {
  const Fabric& fabric = shape.fabric;
  std::map<NodeId, Downlinks> uppers;
  for (const NodeId lower : lower_switches) {
    for (const Port& port : fabric.node(lower).ports) {
      const bool leads_up = port.peer && shape.tiers.of(port.peer->node) > shape.tiers.of(lower);
      if (leads_up) ++uppers[port.peer->node][lower];
    }
  }
  Places places;
  for (const auto& [id, own] : uppers) {
    std::pair<std::size_t, NodeId> most = {0, id};
    for (const Port& port : fabric.node(own.begin()->first).ports) {
      const auto other = port.peer ? uppers.find(port.peer->node) : uppers.end();
      const std::size_t lacking = other == uppers.end() ? 0 : shortfall(own, other->second);
      if (lacking > most.first && are_like_switches(fabric.node(id), fabric.node(other->first))) {
        most = {lacking, other->first};
      }
    }
    if (most.first == 0 || shape.explained[number(id)]) continue;
    places.emplace_back(
        noted_place(fabric, id,
                    fmt::format("lacks {} that {} has", text::counted(most.first, "downlink"),
                                fabric.node(most.second).name())));
  }
  if (places.empty()) return;
  const std::string switches = counted_that(places.size(), "switch", "has", "have");
  report.add(rules::topology_uneven_uplinks, std::move(places),
             switches + " fewer cables from the tier below than a similar switch");
}

}  // namespace ibwarden::audit
