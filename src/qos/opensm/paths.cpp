#include "ibwarden/qos/opensm/paths.hpp"

#include <algorithm>
#include <map>

#include "c_reading.hpp"
#include "ibwarden/qos/opensm/ports.hpp"

namespace ibwarden::qos::opensm {
namespace {

// OpenSM sorts a port's P_Keys as they are on the wire, which on a little-endian host means by
// their low byte first.
unsigned wire_order(const Partition* partition) {
  return (partition->pkey & 0xffU) << 8 | partition->pkey >> 8;
}

// Of nodes with one description, OpenSM knows only the first by GUID, again in wire order.
std::map<std::string_view, NodeId> nodes_by_description(const Fabric& fabric) {
  std::vector<NodeId> ids = fabric.ids();
  std::ranges::sort(ids, {},
                    [&](NodeId id) { return __builtin_bswap64(number(fabric.node(id).guid)); });
  std::map<std::string_view, NodeId> index;
  for (const NodeId id : ids) index.emplace(fabric.node(id).description, id);
  return index;
}

bool meets(const Ranges& condition, std::optional<std::uint64_t> value) {
  return condition.empty() || (value && contains(condition, *value));
}

}  // namespace

PathModel::PathModel(const Config& config, const Fabric& fabric, std::optional<PortRef> manager,
                     std::optional<PortRef> asker)
    : config_(config), fabric_(fabric), manager_(manager), asker_(asker) {
  for (const NodeId id : fabric.ids()) {
    for (const PortRef port : fabric.ports_of(id)) {
      if (fabric.node(id).is_switch() ? port.port == kManagementPort
                                      : fabric.port(port).peer.has_value()) {
        endpoints_.push_back(port);
      }
    }
  }
  if (config.policy) rejection_ = config.policy->rejection;
  if (config.policy_in_force() == nullptr) return;
  for (const PortGroup& group : config.policy->groups) groups_.push_back(members_of(group));
  check_ipoib_rules();
}

std::size_t PathModel::index_of(PortRef port) const {
  return static_cast<std::size_t>(std::ranges::lower_bound(endpoints_, port) - endpoints_.begin());
}

std::vector<bool> PathModel::members_of(const PortGroup& group) {
  std::vector<const Partition*> partitions;
  for (const Partition& partition : config_.partitions.all) {
    if (contains(group.pkeys, partition.pkey)) partitions.push_back(&partition);
  }
  for (const std::string& name : group.partitions) {
    if (const Partition* named = config_.partitions.find(name)) partitions.push_back(named);
  }
  std::vector<bool> members;
  members.reserve(endpoints_.size());
  for (const PortRef port : endpoints_) {
    members.push_back(
        contains(group.guids, number(fabric_.port(port).guid)) ||
        std::ranges::count(group.node_types, fabric_.node(port.node).type) != 0 ||
        (group.manager && port == manager_) ||
        std::ranges::any_of(partitions, [&](auto* p) { return membership(*p, port).has_value(); }));
  }
  if (group.port_names.empty()) return members;
  const auto nodes = nodes_by_description(fabric_);
  for (const PortName& name : group.port_names) {
    const auto found = nodes.find(name.node);
    if (found == nodes.end()) continue;
    const Node& node = fabric_.node(found->second);
    const PortRef port{found->second,
                       node.is_switch() ? kManagementPort : static_cast<PortNumber>(name.port)};
    if (name.port <= node.port_count() && std::ranges::binary_search(endpoints_, port)) {
      members[index_of(port)] = true;
    } else if (!rejection_) {
      // Past the node's last port OpenSM reads stray memory, and now and then accepts the file.
      rejection_ = {name.where,
                    fmt::format("{} has no port {} in the subnet", cited(name.node), name.port),
                    "mend the port's number, or name it by GUID"};
    }
  }
  return members;
}

void PathModel::check_ipoib_rules() {
  for (const MatchRule& rule : config_.policy->rules) {
    if (rule.ulp != "ipoib") continue;
    for (const Partition& partition : config_.partitions.all) {
      if (rejection_ || !contains(rule.pkeys, partition.pkey)) continue;
      const auto is_full_member = [&](PortRef port) { return membership(partition, port) == true; };
      if (std::ranges::count_if(endpoints_, is_full_member) >= 2) continue;
      rejection_ = {rule.where,
                    fmt::format("an ipoib rule names the partition {:#06x}, which has fewer than "
                                "two full members on this fabric",
                                partition.pkey),
                    "give it full members in partitions.conf, or remove the rule"};
    }
  }
}

bool PathModel::in_group(std::size_t group, PortRef port) const {
  return std::ranges::binary_search(endpoints_, port) && groups_.at(group).at(index_of(port));
}

std::optional<bool> PathModel::membership(const Partition& partition, PortRef port) const {
  const NodeType type = fabric_.node(port.node).type;
  const Guid guid = fabric_.port(port).guid;
  for (std::size_t i = partition.grants.size(); i-- > 0;) {
    const Grant& grant = partition.grants[i];
    if (grant.who == Grant::Who::all ||
        (grant.who == Grant::Who::node_type && grant.node_type == type) ||
        (grant.who == Grant::Who::manager && port == manager_) ||
        (grant.who == Grant::Who::port && grant.port == guid)) {
      return grant.full;
    }
  }
  return std::nullopt;
}

bool PathModel::share(const Partition& partition, PortRef a, PortRef b) const {
  const auto first = membership(partition, a);
  const auto second = membership(partition, b);
  return first && second && (*first || *second);
}

bool PathModel::is_visible(PortRef port) const {
  return !asker_ || std::ranges::any_of(config_.partitions.all, [&](const Partition& partition) {
    return share(partition, *asker_, port);
  });
}

bool PathModel::matches(const MatchRule& rule, const PathQuery& query) const {
  const auto holds = [&](const std::vector<std::size_t>& groups, PortRef port) {
    return groups.empty() ||
           std::ranges::any_of(groups, [&](std::size_t group) { return in_group(group, port); });
  };
  return meets(rule.service_ids, query.service_id) && meets(rule.qos_classes, query.qos_class) &&
         (rule.pkeys.empty() || (query.pkey && contains(rule.pkeys, base_pkey(*query.pkey)))) &&
         holds(rule.sources, query.source) && holds(rule.destinations, query.destination);
}

std::vector<const Partition*> PathModel::usable_partitions(const PathQuery& query,
                                                           const Level* level) const {
  std::vector<const Partition*> usable;
  for (const Partition& partition : config_.partitions.all) {
    if ((!query.pkey || base_pkey(*query.pkey) == partition.pkey) &&
        (level == nullptr || meets(level->pkeys, partition.pkey)) &&
        share(partition, query.source, query.destination)) {
      usable.push_back(&partition);
    }
  }
  std::ranges::sort(usable, {}, wire_order);
  return usable;
}

// The SA consults the source's map, and that of every switch that the path enters.
bool PathModel::drops(const PathQuery& query, ServiceLevel sl) const {
  const auto dropped_by = [&](PortKind kind) {
    return config_.options.tables(kind).sl_to_vl.value.at(number(sl)) == kManagementLane;
  };
  if (!config_.options.qos.value) return false;
  const Node& source = fabric_.node(query.source.node);
  if (source.is_switch()) return dropped_by(PortKind::switch_external);
  const Port& port = source.port(query.source.port);
  if ((!port.settings || port.settings->has(Capability::sl_mapping)) &&
      dropped_by(kind_of(fabric_, query.source))) {
    return true;
  }
  return query.source != query.destination && port.peer != query.destination &&
         dropped_by(PortKind::switch_external);
}

PathPrediction PathModel::predict(const PathQuery& query) const {
  // Paths to and from a switch's own port depend on tables that are not modelled.
  PathPrediction path{.certain = !sl_owner(config_.options) && is_visible(query.source) &&
                                 is_visible(query.destination) &&
                                 !fabric_.node(query.source.node).is_switch() &&
                                 !fabric_.node(query.destination.node).is_switch()};
  const Level* level = nullptr;
  if (const PolicyFile* in_force = policy()) {
    const auto rule = std::ranges::find_if(
        in_force->rules, [&](const MatchRule& each) { return matches(each, query); });
    if (rule != in_force->rules.end()) path.rule = &*rule;
    level = path.rule != nullptr ? &path.rule->level : &in_force->default_level;
    path.decided_by = path.rule != nullptr ? path.rule->where : level->where;
  }
  const auto usable = usable_partitions(query, level);
  if (usable.empty()) {
    path.refusal = "the two ports share no partition that the query and its level allow";
    return path;
  }
  const Partition& partition = *usable.front();
  if (level == nullptr) {
    path.decided_by = partition.where;
    // The search for a common P_Key then goes another way, which is not modelled.
    if (config_.options.allow_both_pkeys.value &&
        std::ranges::any_of(usable, [&](auto* other) { return other->sl != partition.sl; })) {
      path.certain = false;
    }
  }
  const auto sl = level != nullptr ? level->effective_sl() : partition.sl;
  if (!sl) {
    path.refusal = fmt::format("its level has sl {}", level->sl);
  } else if (drops(query, *sl)) {
    path.refusal = fmt::format("{} is mapped to VL15, which drops it", *sl);
  } else {
    path.sl = sl;
  }
  return path;
}

}  // namespace ibwarden::qos::opensm
