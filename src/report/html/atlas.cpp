#include "atlas.hpp"

#include <algorithm>

#include "spots.hpp"

namespace ibwarden::report {

Atlas::Atlas(const Fabric& fabric, std::span<const Finding* const> findings,
             std::span<const PortOutcome> outcomes)
    : fabric_(fabric), tiers_(fabric), worst_(fabric.nodes().size(), Severity::info) {
  if (!outcomes.empty()) grades_.emplace(fabric, outcomes);
  for (const NodeId id : fabric.ids()) {
    const Node& node = fabric.node(id);
    const NodeId first = fabric.find(node.guid).value_or(id);
    if (first != id && fabric.node(first).name() != node.name()) {
      repeats_.emplace(to_string(node.guid) + node.name(), id);
    }
  }
  for (std::size_t i = 0; i < findings.size(); ++i) {
    for (const Spot& spot : spots_of(findings[i]->where)) {
      if (spot.near_end == nullptr) continue;
      auto near_end = find(*spot.near_end);
      auto far_end = spot.far_end != nullptr ? find(*spot.far_end) : std::nullopt;
      if (!near_end) std::swap(near_end, far_end);
      if (!near_end) continue;
      marks_.push_back({i, *near_end, far_end, spot.near_end->note});
      for (const PortRef end : {*near_end, far_end.value_or(*near_end)}) {
        Severity& worst = worst_[number(end.node)];
        worst = std::max(worst, findings[i]->severity);
      }
    }
  }
}

std::optional<PortRef> Atlas::find(const PortPlace& place) const {
  std::optional<NodeId> id = fabric_.find(place.guid);
  if (!repeats_.empty()) {
    const auto repeat = repeats_.find(to_string(place.guid) + place.node);
    if (repeat != repeats_.end()) id = repeat->second;
  }
  if (!id) return std::nullopt;
  const bool has_port = place.port && fabric_.node(*id).has_port(*place.port);
  return PortRef{*id, has_port ? *place.port : kManagementPort};
}

std::string Atlas::key_of(NodeId node) const {
  const Guid guid = fabric_.node(node).guid;
  return fabric_.find(guid) == node ? to_string(guid) : fmt::format("{}~{}", guid, number(node));
}

}  // namespace ibwarden::report
