#include "shape.hpp"

namespace ibwarden::audit {
namespace {

std::string keys_lacking(const PartitionTable& has, const PartitionTable& lacks) {
  std::vector<std::string> keys;
  for (const PartitionKey key : memberships_of(has)) {
    if (key_in(lacks, partition_of(key)) != key) keys.push_back(to_string(key));
  }
  return text::listed(keys);
}

// With part_enforce off, OpenSM never writes a switch's tables.
bool switches_are_untouched(const Snapshot& snapshot) {
  return std::ranges::all_of(snapshot.partitions.value(), [&](const auto& entry) {
    return !snapshot.fabric.node(entry.first.node).is_switch() ||
           entry.first.port == kManagementPort || entry.second == PartitionTable{kDefaultKey};
  });
}

}  // namespace

void check_partitions(const Snapshot& snapshot, Report& report) {
  if (!snapshot.partitions) {
    return report.not_checked.push_back({"partitions", "this source has no P_Key tables"});
  }
  const Fabric& fabric = snapshot.fabric;
  std::map<std::string, Places> by_difference;
  for (const Link& link : fabric.links()) {
    const auto a = snapshot.partitions->find(link.a);
    const auto b = snapshot.partitions->find(link.b);
    if (a == snapshot.partitions->end() || b == snapshot.partitions->end() ||
        a->second == b->second) {
      continue;
    }
    const auto only = [&](const auto& has, const auto& lacks, std::string_view end) {
      const std::string keys = keys_lacking(has->second, lacks->second);
      return keys.empty() ? keys : fmt::format("only the {} has {}", end, keys);
    };
    const Node& far = fabric.node(link.b.node);
    std::vector parts = {
        only(b, a, far.is_switch() ? "second switch" : to_string(far.type)),
        only(a, b, far.is_switch() ? "first" : to_string(fabric.node(link.a.node).type))};
    std::erase(parts, "");
    if (!parts.empty()) add_cable(by_difference[text::join(parts, ", and ")], fabric, link.a);
  }
  if (!by_difference.empty() && snapshot.origin.forgets_settings() &&
      switches_are_untouched(snapshot)) {
    return report.not_checked.push_back(
        {"partitions", "ibsim does not show whether switches enforce them"});
  }
  for (auto& [difference, places] : by_difference) {
    const std::string links = text::counted(places.size() / 2, "link");
    report.add(rules::topology_partition_mismatch, std::move(places),
               fmt::format("the P_Keys differ across {}: {}", links, difference));
  }
}

}  // namespace ibwarden::audit
