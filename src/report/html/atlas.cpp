#include "atlas.hpp"

#include <algorithm>

#include "addresses.hpp"
#include "ibwarden/fabric/hosts.hpp"

namespace ibwarden::report {

Atlas::Atlas(const Fabric& seen, std::span<const Finding* const> findings,
             std::span<const PortOutcome> outcomes, std::span<const KnownCable> known)
    : drawn_(seen, known, findings),
      tiers_(drawn_.fabric()),
      worst_(drawn_.fabric().nodes().size(), Severity::info),
      has_own_findings_(worst_.size()) {
  if (!outcomes.empty()) grades_.emplace(fabric(), outcomes);
  for (const FabricHost& host : hosts_of(fabric())) {
    const NodeId last = host.adapters.back();
    if (!host.name.empty()) hosts_[host.name] = is_gone(last) ? last : host.adapters.front();
  }
  for (std::size_t i = 0; i < findings.size(); ++i) {
    for (const Spot& spot : spots_of(findings[i]->where)) {
      if (spot.near_end != nullptr) add_marks(i, findings[i]->severity, spot);
    }
  }
}

void Atlas::add_marks(std::size_t finding, Severity severity, const Spot& spot) {
  auto near_end = find(*spot.near_end);
  auto far_end = spot.far_end != nullptr ? find(*spot.far_end) : std::nullopt;
  if (!near_end) std::swap(near_end, far_end);
  if (!near_end) return;
  marks_.push_back({finding, *near_end, far_end, spot.near_end->note});
  const std::array ends = {near_end->node, far_end.value_or(*near_end).node};
  const bool one_is_gone = is_gone(ends[0]) || is_gone(ends[1]);
  for (const NodeId end : ends) {
    if (one_is_gone && !is_gone(end)) continue;
    worst_[number(end)] = std::max(worst_[number(end)], severity);
    if (severity != Severity::info && !is_a_whole_host(*spot.near_end)) {
      has_own_findings_[number(end)] = true;
    }
  }
  for (const Guid guid : spot.near_end->lacks_cables_to) {
    if (const auto other = fabric().find(guid)) {
      marks_.push_back({finding, PortRef{near_end->node, kManagementPort},
                        PortRef{*other, kManagementPort}, spot.near_end->note, true});
    }
  }
}

bool Atlas::is_a_whole_host(const PortPlace& place) const {
  if (place.port || !hosts_.contains(place.node)) return false;
  const auto id = drawn_.find(place.guid, place.node);
  return !id ||
         (fabric().node(*id).name() != place.node && own_host_of(fabric().node(*id)) == place.node);
}

std::optional<PortRef> Atlas::find(const PortPlace& place) const {
  if (is_a_whole_host(place)) return PortRef{hosts_.at(place.node), kManagementPort};
  const std::optional<NodeId> id = drawn_.find(place.guid, place.node);
  if (!id) return std::nullopt;
  const bool has_port = place.port && fabric().node(*id).has_port(*place.port);
  return PortRef{*id, has_port ? *place.port : kManagementPort};
}

std::string Atlas::key_of(NodeId id) const {
  const Node& node = fabric().node(id);
  if (node.guid != Guid{} && fabric().find(node.guid) == id) return to_string(node.guid);
  // A node's number changes from one report to the next, so it is the last resort.
  const bool name_tells = drawn_.find(node.guid, node.name()) == id;
  return fmt::format("{}~{}", node.guid,
                     name_tells ? digest_of(node.name()) : std::to_string(number(id)));
}

}  // namespace ibwarden::report
