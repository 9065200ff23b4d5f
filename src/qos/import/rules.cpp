#include "import/rules.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/texts.hpp"
#include "ibwarden/text/strings.hpp"
#include "policy/services.hpp"

namespace ibwarden::qos {
namespace {

using Members = std::vector<std::string>;

void add_list(Members& members, std::string_view key, const Members& items) {
  if (!items.empty()) members.push_back(fmt::format("{}: [{}]", key, text::join(items, ", ")));
}

// Ids outside `least` to `most` match no query.
Members id_items(const opensm::Ranges& ranges, std::uint64_t least = 0,
                 std::uint64_t most = ~std::uint64_t{0}) {
  Members items;
  for (const opensm::Range& range : ranges) {
    const IdRange kept{std::max(range.first, least), std::min(range.last, most)};
    if (kept.first <= kept.last) items.push_back(spelled_ids({kept}));
  }
  return items;
}

// The imported policy may rename such a partition, and a group that named it would then be empty.
bool may_be_renamed(const opensm::Partition& partition, const opensm::Partitions& site) {
  if (partition.pkey == kDefaultPartition) return false;
  const auto has_same_slug = [&](const opensm::Partition& other) {
    return slug_of(other.name) == slug_of(partition.name);
  };
  return !is_partition_name(partition.name) || std::ranges::count_if(site.all, has_same_slug) > 1;
}

Members group_members(const opensm::PortGroup& group, const opensm::Partitions& site) {
  opensm::Ranges pkeys = group.pkeys;
  Members ports;
  Members partitions;
  Members types;
  for (const opensm::PortName& name : group.port_names) {
    ports.push_back(yaml_string(fmt::format("{}/P{}", name.node, name.port)));
  }
  for (const std::string& name : group.partitions) {
    const opensm::Partition* partition = site.find(name);
    if (partition != nullptr && may_be_renamed(*partition, site)) {
      pkeys.push_back({partition->pkey, partition->pkey});
    } else {
      partitions.push_back(yaml_string(name));
    }
  }
  for (const NodeType type : group.node_types) types.push_back(to_string(type));
  if (group.manager) types.emplace_back("manager");
  Members members;
  add_list(members, "guids", id_items(group.guids));
  add_list(members, "ports", ports);
  add_list(members, "partitions", partitions);
  add_list(members, "pkeys", id_items(pkeys, 1, 0xffff));
  add_list(members, "node_types", types);
  return members;
}

// By group; empty for one that has no member.
Members import_groups(const opensm::PolicyFile& file, const opensm::Partitions& site,
                      std::string& yaml) {
  Members names;
  for (const opensm::PortGroup& group : file.groups) {
    const Members members = group_members(group, site);
    std::string name = TrafficClass{.name = group.name.substr(0, 50)}.slug();
    std::ranges::replace(name, '-', '_');
    if (name == "null" || std::ranges::count(names, name) != 0)
      name += fmt::format(".{}", names.size());
    names.push_back(members.empty() ? "" : name);
    if (members.empty()) continue;
    yaml += fmt::format("  {}:\n    {}\n", name, text::join(members, "\n    "));
  }
  return names;
}

// Nothing if no query can match.
std::optional<Members> criteria_of(const opensm::MatchRule& rule, const Members& group_names) {
  Members criteria;
  bool can_match = true;
  const auto add = [&](std::string_view key, bool is_given, const Members& items) {
    can_match = can_match && is_given != items.empty();
    add_list(criteria, key, items);
  };
  const auto named = [&](const std::vector<std::size_t>& groups) {
    Members names;
    for (const std::size_t group : groups) {
      if (!group_names.at(group).empty()) names.push_back(group_names[group]);
    }
    return names;
  };
  for (const KnownService& service : kKnownServices) {
    const std::uint64_t id = kRdmaCmServiceIds + service.port;
    if (rule.service_ids == opensm::Ranges{{id, id}} && service.name != "smb-direct") {
      criteria.push_back(fmt::format("service: {}", service.name));
    }
  }
  if (criteria.empty()) add("service_id", !rule.service_ids.empty(), id_items(rule.service_ids));
  add("pkey", !rule.pkeys.empty(), id_items(rule.pkeys, 1, kDefaultPartition));
  add("qos_class", !rule.qos_classes.empty(), id_items(rule.qos_classes, 0, 0xfff));
  add("source", !rule.sources.empty(), named(rule.sources));
  add("destination", !rule.destinations.empty(), named(rule.destinations));
  return can_match ? std::optional(criteria) : std::nullopt;
}

std::optional<ServiceLevel> import_level(const opensm::Level& level, ImportedRules& rules,
                                         Imported& result) {
  const auto sl = level.effective_sl();
  std::string loss;
  if (!sl) {
    loss =
        "this qos-level is left out, because its SL is out of range and the SA refuses its paths";
  } else if (level.mtu_limit || level.rate_limit || level.packet_life || !level.pkeys.empty()) {
    loss = "a level's MTU limit, rate limit, packet life or P_Key is left out";
  }
  if (!loss.empty()) loss = to_string(level.where) + ": " + loss;
  if (!loss.empty() && std::ranges::count(result.losses, loss) == 0) result.losses.push_back(loss);
  if (sl && rules.level_names.at(number(*sl)).empty())
    rules.level_names.at(number(*sl)) = level.name;
  return sl;
}

// Once there is a policy file, its default level overrides each partition's own SL.
void import_partition_sls(const opensm::Partitions& partitions, ImportedRules& rules) {
  rules.default_sl = partitions.all.empty() ? ServiceLevel{0} : partitions.all.front().written_sl;
  for (const opensm::Partition& partition : partitions.all) {
    if (partition.written_sl == rules.default_sl) continue;
    rules.matches.at(number(partition.written_sl))
        .push_back(fmt::format("{{pkey: {:#x}}}", partition.pkey));
  }
}

}  // namespace

std::string yaml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text::printable(text)) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + "\"";
}

ImportedRules import_rules(const opensm::Config& config, Imported& result) {
  ImportedRules rules;
  if (!config.policy || config.policy->rejection) {
    if (config.policy) {
      result.notes.push_back("OpenSM discards the policy file, so its rules are left out: " +
                             to_string(*config.policy->rejection));
    }
    import_partition_sls(config.partitions, rules);
    return rules;
  }
  const opensm::PolicyFile& file = *config.policy;
  const Members group_names = import_groups(file, config.partitions, rules.port_groups);
  rules.default_sl = import_level(file.default_level, rules, result).value_or(ServiceLevel{0});
  unsigned order = 0;
  for (const opensm::MatchRule& rule : file.rules) {
    auto criteria = criteria_of(rule, group_names);
    const auto sl = criteria ? import_level(rule.level, rules, result) : std::nullopt;
    if (!sl) continue;
    if (criteria->empty()) {  // It takes every query that is left.
      rules.default_sl = *sl;
      break;
    }
    criteria->push_back(fmt::format("order: {}", ++order));
    rules.matches.at(number(*sl)).push_back("{" + text::join(*criteria, ", ") + "}");
  }
  return rules;
}

}  // namespace ibwarden::qos
