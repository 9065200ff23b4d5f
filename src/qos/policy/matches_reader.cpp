#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "ibwarden/fabric/partition_keys.hpp"
#include "ibwarden/text/strings.hpp"
#include "policy/sections.hpp"
#include "policy/services.hpp"

namespace ibwarden::qos {
namespace {

constexpr std::uint64_t kAnyId = std::numeric_limits<std::uint64_t>::max();
constexpr std::size_t kMostPortGroups = 256;
constexpr std::size_t kMostMatchesOfAClass = 256;

// "NVMe-oF", "nvme_of" and "nvmeof" are one name.
bool same_service(std::string_view a, std::string_view b) {
  const auto bare = [](std::string_view name) {
    std::string word = yaml::folded(name);
    std::erase(word, '_');
    return word;
  };
  return bare(a) == bare(b);
}

// A match ignores the membership bit.
std::vector<IdRange> read_pkeys(const yaml::Field& field) {
  std::vector<IdRange> pkeys = field.ranges(0xffff);
  for (IdRange& range : pkeys) {
    range = {range.first & kDefaultPartition, range.last & kDefaultPartition};
    if (range.first == 0 || range.first > range.last) {
      field.reject("P_Keys from 0x1 to 0x7fff, or from 0x8001 to 0xffff");
    }
  }
  return pkeys;
}

std::vector<std::string> read_group_names(const yaml::Field& field, const Policy& policy) {
  std::vector<std::string> names;
  for (const yaml::Field& item : field.words()) {
    const auto name = item.text();
    if (!name) continue;
    if (const PortGroupSpec* group = find_port_group(policy, *name)) {
      names.push_back(group->name);
      continue;
    }
    std::vector<std::string> known;
    known.reserve(policy.port_groups.size());
    for (const PortGroupSpec& one : policy.port_groups) known.push_back(one.name);
    field.problems().add(
        item.place(), fmt::format("there is no port group '{}'", *name),
        known.empty() ? "define it under 'port_groups'" : yaml::suggestion(*name, known));
  }
  return names;
}

// Fills in the criteria of a named service, unless the match gives its own.
void apply_service(const yaml::Field& field, bool has_destination, Match& match) {
  const auto name = field.text();
  if (!name) return;
  const bool has_own_ids = !match.service_ids.empty();
  std::vector<std::string> known = {"ipoib", "srp", "rdma-cm"};
  for (const KnownService& service : kKnownServices) {
    if (known.back() != service.name) known.emplace_back(service.name);
    if (!same_service(*name, service.name)) continue;
    match.service = service.name;
    const std::uint64_t id = kRdmaCmServiceIds + service.port;
    if (!has_own_ids) match.service_ids.push_back({id, id});
  }
  if (same_service(*name, "ipoib")) {
    match.service = "ipoib";
    if (match.pkeys.empty()) match.pkeys = {{kDefaultPartition, kDefaultPartition}};
  } else if (same_service(*name, "rdma-cm")) {
    match.service = "rdma-cm";
    if (!has_own_ids) match.service_ids = {{kRdmaCmServiceIds, kRdmaCmServiceIds + 0xffff}};
  } else if (same_service(*name, "srp")) {
    match.service = "srp";
    if (has_destination) return;
    field.problems().add(
        field.place(),
        "SRP has no fixed service id, so it can be recognised only by its target ports",
        "write {service: srp, destination: GROUP}, with GROUP in 'port_groups'");
  } else if (match.service.empty()) {
    known.insert(known.end(), kProgramsWithoutSa.begin(), kProgramsWithoutSa.end());
    const auto meant = text::nearest(*name, known);
    std::string remedy = fmt::format(
        "{}for any other service, give its RDMA-CM port as {{port: N}}; the known names are {}",
        meant ? fmt::format("did you mean '{}'? Otherwise, ", *meant) : "", text::listed(known));
    if (name->starts_with("0x")) remedy = fmt::format("write {{service_id: {}}}", *name);
    field.problems().add(field.place(), fmt::format("'{}' is not a known service", *name), remedy);
  }
}

// By its name in the policy, or by its P_Key.
void add_partition(const yaml::Field& item, const Policy& policy, Match& match) {
  const std::string& word = item.value().text;
  if (word.empty() || std::isalpha(static_cast<unsigned char>(word.front())) == 0) {
    std::ranges::copy(read_pkeys(item), std::back_inserter(match.pkeys));
    return;
  }
  std::vector<std::string> known;
  for (const PartitionSpec& partition : policy.partitions) {
    known.push_back(partition.name);
    if (slug_of(partition.name) != slug_of(word)) continue;
    match.pkeys.push_back({partition.pkey, partition.pkey});
    match.names_partitions = true;
    return;
  }
  if (item.word() == "default")
    return match.pkeys.push_back({kDefaultPartition, kDefaultPartition});
  item.problems().add(item.place(), fmt::format("the policy has no partition '{}'", word),
                      known.empty() ? "define it under 'partitions', or give its P_Key"
                                    : yaml::suggestion(word, known));
}

Match read_criteria(const yaml::Field& field, const Policy& policy) {
  const std::size_t before = field.problems().found.size();
  yaml::Section section(field, "a match");
  Match match{.service_ids = section["service_id"].ranges(kAnyId),
              .pkeys = read_pkeys(section["pkey"]),
              .qos_classes = section["qos_class"].ranges(0xfff),
              .sources = read_group_names(section["source"], policy),
              .destinations = read_group_names(section["destination"], policy),
              .order = section["order"].number(0, 1'000'000),
              .place = field.place()};
  for (const IdRange& ports : section["port"].ranges(0xffff)) {
    match.service_ids.push_back({kRdmaCmServiceIds + ports.first, kRdmaCmServiceIds + ports.last});
  }
  for (const yaml::Field& item : section["partition"].words()) add_partition(item, policy, match);
  apply_service(section["service"], bool(section["destination"]), match);
  section.refuse_unknown_keys();
  if (field.problems().found.size() == before && match.service_ids.empty() && match.pkeys.empty() &&
      match.qos_classes.empty() && match.sources.empty() && match.destinations.empty()) {
    field.problems().add(match.place, "this match has no criterion",
                         "give one, or write 'default: true' on the class");
  }
  return match;
}

// These go into OpenSM's policy file in double quotes, and it has no way to escape one.
std::vector<std::string> read_opensm_names(const yaml::Field& field) {
  std::vector<std::string> names;
  for (const yaml::Field& item : field.items()) {
    const auto name = item.text();
    if (name && name->find('"') != std::string::npos) {
      item.reject("it with no double quote, or name the port by its GUID");
    } else if (name) {
      names.push_back(*name);
    }
  }
  return names;
}

std::vector<std::string> read_node_types(const yaml::Field& field) {
  std::vector<std::string> types;
  for (const yaml::Field& item : field.words()) {
    const std::string word = item.word();
    if (word == "adapter" || word == "ca") {
      types.emplace_back("CA");
    } else if (word == "switch") {
      types.emplace_back("SWITCH");
    } else if (word == "router") {
      types.emplace_back("ROUTER");
    } else if (word == "all") {
      types.emplace_back("ALL");
    } else if (word == "manager" || word == "self") {
      types.emplace_back("SELF");
    } else {
      item.reject("adapter, switch, router, manager or all");
    }
  }
  return types;
}

PortGroupSpec read_port_group(const yaml::Field& field) {
  const std::size_t before = field.problems().found.size();
  PortGroupSpec group{.name = field.key(), .place = field.key_place()};
  if (field.value().is_map()) {
    yaml::Section section(field, "a port group");
    group.guids = section["guids"].ranges(kAnyId);
    group.port_names = read_opensm_names(section["ports"]);
    group.partitions = read_opensm_names(section["partitions"]);
    group.pkeys = read_pkeys(section["pkeys"]);
    group.node_types = read_node_types(section["node_types"]);
    section.refuse_unknown_keys();
    for (const yaml::Field& item : section["ports"].items()) {
      const std::string& name = item.value().text;
      const std::size_t mark = name.rfind("/P");
      if (mark != std::string::npos && mark + 2 < name.size() &&
          name.find_first_not_of("0123456789", mark + 2) == std::string::npos) {
        continue;
      }
      item.reject("the node's description, '/P' and the port, as in 'oss01 mlx5_0/P1'");
    }
  } else {
    group.guids = field.ranges(kAnyId);
  }
  if (field.problems().found.size() == before && group.guids.empty() && group.port_names.empty() &&
      group.partitions.empty() && group.pkeys.empty() && group.node_types.empty()) {
    field.problems().add(group.place, "this port group is empty", "list its ports' GUIDs");
  }
  return group;
}

}  // namespace

const PortGroupSpec* find_port_group(const Policy& policy, std::string_view name) {
  const auto group = std::ranges::find(policy.port_groups, yaml::folded(name),
                                       [](const auto& one) { return yaml::folded(one.name); });
  return group == policy.port_groups.end() ? nullptr : &*group;
}

void read_port_groups(const yaml::Field& field, Policy& policy) {
  const std::vector<yaml::Field> members = field.members();
  if (members.size() > kMostPortGroups) {
    throw Error(field.key_place(), fmt::format("there are over {} port groups", kMostPortGroups),
                "join those that the same class uses");
  }
  for (const yaml::Field& member : members) {
    const std::string word = yaml::folded(member.key());
    if (word.empty() || word.size() > 64 ||
        word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") != std::string::npos) {
      field.problems().add(member.key_place(), "a port group cannot have this name",
                           "use up to 64 letters, digits, '.', '-' and '_'");
    }
    policy.port_groups.push_back(read_port_group(member));
  }
}

void read_matches(const yaml::Field& field, const Policy& policy, TrafficClass& traffic) {
  const std::vector<yaml::Field> items = field.words();
  if (items.size() > kMostMatchesOfAClass) {
    throw Error(field.key_place(), fmt::format("there are over {} matches", kMostMatchesOfAClass),
                "give one match a list of ids instead");
  }
  for (const yaml::Field& item : items) {
    const auto* program = std::ranges::find_if(
        kProgramsWithoutSa, [&](auto name) { return same_service(name, item.value().text); });
    if (program != kProgramsWithoutSa.end()) {
      traffic.programs.emplace_back(*program);
    } else if (item.value().is_map()) {
      traffic.matches.push_back(read_criteria(item, policy));
    } else {
      apply_service(item, false, traffic.matches.emplace_back(Match{.place = item.place()}));
    }
  }
}

}  // namespace ibwarden::qos
