#include <algorithm>
#include <memory>

#include "comparison.hpp"
#include "ibwarden/qos/emit.hpp"
#include "ibwarden/qos/opensm/running.hpp"

namespace ibwarden::qos::drift {
namespace {

// Each partition that a rule names is taken to exist, with every port in it.
void assume_partitions(opensm::Config& config) {
  if (!config.policy) return;
  for (const opensm::MatchRule& rule : config.policy->rules) {
    for (const auto& [first, last] : rule.pkeys) {
      for (const std::uint16_t pkey : {opensm::base_pkey(first), opensm::base_pkey(last)}) {
        if (pkey == 0 || config.partitions.find(pkey) != nullptr) continue;
        config.partitions.all.push_back({.pkey = pkey, .grants = {{.full = true}}});
      }
    }
  }
}

std::size_t misfit(const Intent& intent, const Snapshot& snapshot) {
  Result result;
  Comparison with(intent, snapshot, result);
  compare_tables(with);
  std::size_t ports = 0;
  for (const Difference& difference : result.differences) ports += difference.ports.size();
  return ports + result.tables.value().ports_unread;
}

}  // namespace

Intent intent_of(opensm::Config config) {
  Intent intent{.config = std::move(config)};
  const auto add = [&](std::optional<ServiceLevel> sl, const std::string& name) {
    if (!sl || std::ranges::count(intent.classes, *sl, &NamedClass::sl) != 0) return;
    intent.classes.push_back({name.empty() ? to_string(*sl) : name, *sl});
  };
  if (const opensm::PolicyFile* policy = intent.config.policy_in_force()) {
    for (const opensm::Level& level : policy->levels) add(level.effective_sl(), level.name);
    for (const opensm::MatchRule& rule : policy->rules) add(rule.level.effective_sl(), "");
    add(policy->default_level.effective_sl(), "");
  }
  for (const opensm::Partition& partition : intent.config.partitions.all) add(partition.sl, "");
  return intent;
}

Intent intent_of(const Snapshot& snapshot) {
  opensm::Config config = opensm::parse_config({});
  if (!snapshot.partitions || snapshot.partitions->empty()) return intent_of(std::move(config));
  std::map<std::uint16_t, std::vector<opensm::Grant>, std::greater<>> members;
  members[kDefaultPartition];
  for (const auto& [port, keys] : *snapshot.partitions) {
    for (const PartitionKey key : keys) {
      members[partition_of(key)].push_back({.who = opensm::Grant::Who::port,
                                            .port = snapshot.fabric.port(port).guid,
                                            .full = is_full_member(key)});
    }
  }
  config.partitions.all.clear();
  for (auto& [pkey, grants] : members) {
    config.partitions.all.push_back({.pkey = pkey, .grants = std::move(grants)});
  }
  return intent_of(std::move(config));
}

Intent intent_of(const Policy& policy, const Emitted& emitted) {
  Intent intent{.config = opensm::parse_config(emitted.files),
                .knows_all_classes = true,
                .excuses_aggregation_links = !policy.fabric.high_table,
                .has_compiled_tables = policy.tables.empty()};
  for (const TrafficClass& each : policy.classes) {
    intent.classes.push_back({each.name, each.sl,
                              each.is_default ? decltype(each.programs)() : each.programs,
                              each.pinned_lane.has_value(), policy.has_priority_turns(each)});
  }
  if (!policy.partitions.empty())
    intent.members = std::make_shared<const FoundMembers>(emitted.members);
  if (emitted.keeps_running_lanes) intent.config.options.max_op_vls.basis = opensm::Basis::fabric;
  intent.origin = [kept = std::make_shared<const Emitted>(emitted)](const FilePlace& place) {
    return kept->origin_of(place);
  };
  return intent;
}

Intent intent_of(const Policy& policy, const std::optional<opensm::Files>& base,
                 const Snapshot& snapshot) {
  const auto from = [&](const Emitted& emitted) {
    Intent intent = intent_of(policy, emitted);
    intent.knows_site = base.has_value();
    intent.knows_partitions = base || !policy.partitions.empty();
    intent.trusts_names = emitted.members.trusts_names;
    std::ranges::copy(emitted.missing_files, std::back_inserter(intent.config.surprises));
    if (!intent.knows_partitions) assume_partitions(intent.config);
    opensm::fill_in_omitted_keys(intent.config, &snapshot);
    return intent;
  };
  const Emitted blind = draft(policy, {.base = base, .hosts = &snapshot.fabric});
  require_members(blind.members, true);
  const Emitted informed = draft(policy, {.base = base, .snapshot = &snapshot});
  if (blind.compiled.lack_of_lanes && informed.compiled.lack_of_lanes) {
    throw Error({*informed.compiled.lack_of_lanes});
  }
  if (informed.compiled.lack_of_lanes) return from(blind);
  if (blind.compiled.lack_of_lanes || !snapshot.qos ||
      blind.files.options.bytes == informed.files.options.bytes) {
    return from(informed);
  }
  Intent first = from(informed);
  Intent second = from(blind);
  return std::move(misfit(first, snapshot) <= misfit(second, snapshot) ? first : second);
}

}  // namespace ibwarden::qos::drift
