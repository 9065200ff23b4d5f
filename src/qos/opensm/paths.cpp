#include "ibwarden/qos/opensm/paths.hpp"

#include <algorithm>

#include "ibwarden/qos/opensm/ports.hpp"

namespace ibwarden::qos::opensm {
namespace {

// OpenSM sorts a port's P_Keys as they are on the wire, which on a little-endian host means by
// their low byte first.
unsigned wire_order(const Partition* partition) {
  return (partition->pkey & 0xffU) << 8 | partition->pkey >> 8;
}

bool meets(const Ranges& condition, std::optional<std::uint64_t> value) {
  return condition.empty() || (value && contains(condition, *value));
}

}  // namespace

bool meets_conditions(const MatchRule& rule, const PathQuery& query) {
  return meets(rule.service_ids, query.service_id) && meets(rule.qos_classes, query.qos_class) &&
         (rule.pkeys.empty() || (query.pkey && contains(rule.pkeys, base_pkey(*query.pkey))));
}

PathModel::PathModel(const Config& config, const Fabric& fabric, std::optional<PortRef> manager,
                     std::optional<PortRef> asker)
    : config_(config), fabric_(fabric), members_(config, fabric, manager), asker_(asker) {
  if (config.policy) rejection_ = config.policy->rejection;
  if (config.policy_in_force() == nullptr) return;
  rejection_ = members_.bad_name();
  check_ipoib_rules();
}

void PathModel::check_ipoib_rules() {
  for (const MatchRule& rule : config_.policy->rules) {
    if (rule.ulp != "ipoib") continue;
    for (const Partition& partition : config_.partitions.all) {
      if (rejection_ || !contains(rule.pkeys, partition.pkey)) continue;
      const auto is_full_member = [&](PortRef port) {
        return members_.in_partition(partition, port) == true;
      };
      if (std::ranges::count_if(members_.endpoints(), is_full_member) >= 2) continue;
      rejection_ = {rule.where,
                    fmt::format("an ipoib rule names the partition {:#06x}, which has fewer than "
                                "two full members on this fabric",
                                partition.pkey),
                    "give it full members in partitions.conf, or remove the rule"};
    }
  }
}

bool PathModel::is_visible(PortRef port) const {
  return !asker_ || std::ranges::any_of(config_.partitions.all, [&](const Partition& partition) {
    return members_.share(partition, *asker_, port);
  });
}

bool PathModel::matches(const MatchRule& rule, const PathQuery& query) const {
  const auto holds = [&](const std::vector<std::size_t>& groups, PortRef port) {
    return groups.empty() || std::ranges::any_of(groups, [&](std::size_t group) {
             return members_.in_group(group, port);
           });
  };
  return meets_conditions(rule, query) && holds(rule.sources, query.source) &&
         holds(rule.destinations, query.destination);
}

std::vector<const Partition*> PathModel::usable_partitions(const PathQuery& query,
                                                           const Level* level) const {
  std::vector<const Partition*> usable;
  for (const Partition& partition : config_.partitions.all) {
    if ((!query.pkey || base_pkey(*query.pkey) == partition.pkey) &&
        (level == nullptr || meets(level->pkeys, partition.pkey)) &&
        members_.share(partition, query.source, query.destination)) {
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
  path.level = level;
  path.partitions = usable_partitions(query, level);
  const std::vector<const Partition*>& usable = path.partitions;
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
