#include "shape.hpp"

namespace ibwarden::audit {
namespace {

constexpr unsigned kFullMember = 0x8000;

// Each partition, and whether as a full member. A port may hold both keys; the full one then
// counts.
std::map<unsigned, bool> memberships(const PartitionTable& table) {
  std::map<unsigned, bool> full;
  for (const PartitionKey key : table) full[partition_of(key)] |= (number(key) & kFullMember) != 0;
  return full;
}

std::string keys_lacking(const std::map<unsigned, bool>& has,
                         const std::map<unsigned, bool>& lacks) {
  std::vector<std::string> keys;
  for (const auto& [partition, full] : has) {
    if (lacks.contains(partition) && lacks.at(partition) == full) continue;
    keys.push_back(fmt::format("{:#06x}", partition | (full ? kFullMember : 0)));
  }
  return text::listed(keys);
}

// With part_enforce off, OpenSM never writes a switch's tables.
bool switches_are_untouched(const Snapshot& snapshot) {
  return std::ranges::all_of(snapshot.partitions.value(), [&](const auto& entry) {
    return !snapshot.fabric.node(entry.first.node).is_switch() ||
           entry.second == PartitionTable{PartitionKey{0xffff}};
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
      const std::string keys = keys_lacking(memberships(has->second), memberships(lacks->second));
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
