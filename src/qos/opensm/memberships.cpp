#include "ibwarden/qos/opensm/memberships.hpp"

#include <algorithm>

#include "c_reading.hpp"

namespace ibwarden::qos::opensm {
namespace {

// Of nodes with one description, OpenSM knows only the first by GUID, as its bytes are on the wire.
std::map<std::string_view, NodeId> nodes_by_description(const Fabric& fabric) {
  std::vector<NodeId> ids = fabric.ids();
  std::ranges::sort(ids, {},
                    [&](NodeId id) { return __builtin_bswap64(number(fabric.node(id).guid)); });
  std::map<std::string_view, NodeId> index;
  for (const NodeId id : ids) index.emplace(fabric.node(id).description, id);
  return index;
}

}  // namespace

Memberships::Memberships(const Config& config, const Fabric& fabric, std::optional<PortRef> manager)
    : config_(config), fabric_(fabric), manager_(manager), keys_(config.partitions) {
  for (const NodeId id : fabric.ids()) {
    for (const PortRef port : fabric.ports_of(id)) {
      const bool is_end = fabric.node(id).is_switch() ? port.port == kManagementPort
                                                      : fabric.port(port).peer.has_value();
      if (!is_end) continue;
      endpoints_.push_back(port);
      guids_.push_back(number(fabric.port(port).guid));
    }
  }
  std::ranges::sort(guids_);
  const PolicyFile* policy = config.policy_in_force();
  if (policy == nullptr) return;
  const auto nodes = nodes_by_description(fabric);
  for (const PortGroup& group : policy->groups) add_group(group, nodes);
}

void Memberships::add_group(const PortGroup& group,
                            const std::map<std::string_view, NodeId>& nodes) {
  Group& added = groups_.emplace_back(Group{&group});
  if (!group.pkeys.empty()) {
    for (const Partition& partition : config_.partitions.all) {
      if (contains(group.pkeys, partition.pkey)) added.partitions.push_back(&partition);
    }
  }
  for (const std::string& name : group.partitions) {
    if (const Partition* named = config_.partitions.find(name)) added.partitions.push_back(named);
  }
  for (const PortName& name : group.port_names) {
    const auto found = nodes.find(name.node);
    if (found == nodes.end()) continue;
    const Node& node = fabric_.node(found->second);
    const PortRef port{found->second,
                       node.is_switch() ? kManagementPort : static_cast<PortNumber>(name.port)};
    if (name.port <= node.port_count() && std::ranges::binary_search(endpoints_, port)) {
      added.named.push_back(port);
    } else if (!bad_name_) {
      // Past the node's last port OpenSM reads stray memory, and now and then accepts the file.
      bad_name_ = {name.where,
                   fmt::format("{} has no port {} in the subnet", cited(name.node), name.port),
                   "correct the port number, or name it by GUID"};
    }
  }
  std::ranges::sort(added.named);
}

bool Memberships::in_group(std::size_t group, PortRef port) const {
  const auto& [written, partitions, named] = groups_.at(group);
  const auto holds_port = [&](const Partition* partition) {
    return in_partition(*partition, port).has_value();
  };
  return contains(written->guids, number(fabric_.port(port).guid)) ||
         std::ranges::count(written->node_types, fabric_.node(port.node).type) != 0 ||
         (written->manager && port == manager_) || std::ranges::binary_search(named, port) ||
         std::ranges::any_of(partitions, holds_port);
}

bool Memberships::is_empty(std::size_t group) const {
  const auto& [written, partitions, named] = groups_.at(group);
  const auto holds_a_port = [&](const Range& range) {
    const auto next = std::ranges::lower_bound(guids_, range.first);
    return next != guids_.end() && *next <= range.last;
  };
  if (!named.empty() || std::ranges::any_of(written->guids, holds_a_port)) return false;
  if (partitions.empty() && written->node_types.empty() && !written->manager) return true;
  return std::ranges::none_of(endpoints_, [&](PortRef port) { return in_group(group, port); });
}

std::optional<bool> Memberships::in_partition(const Partition& partition, PortRef port) const {
  const Grant* grant = keys_.grant_in(partition, identity_of(fabric_, port, manager_));
  return grant != nullptr ? std::optional(grant->full) : std::nullopt;
}

bool Memberships::share(const Partition& partition, PortRef a, PortRef b) const {
  const auto first = in_partition(partition, a);
  const auto second = first ? in_partition(partition, b) : std::nullopt;
  return first && second && (*first || *second);
}

}  // namespace ibwarden::qos::opensm
