#include "ibwarden/qos/membership_changes.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/tenants/access.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos {

std::vector<KeyChange> key_changes(const PartitionTable& from, const PartitionTable& to) {
  std::map<unsigned, KeyChange> by_partition;
  for (const PartitionKey key : memberships_of(from)) by_partition[partition_of(key)].from = key;
  for (const PartitionKey key : memberships_of(to)) by_partition[partition_of(key)].to = key;
  std::vector<KeyChange> changes;
  for (const auto& [partition, change] : by_partition) {
    if (change.from != change.to) changes.push_back(change);
  }
  return changes;
}

std::string standing_of(std::optional<PartitionKey> key) {
  if (!key) return "not a member";
  return is_full_member(*key) ? "a full member" : "a limited member";
}

std::vector<PortRef> member_ports(const Fabric& fabric) {
  std::vector<PortRef> ports;
  for (const NodeId id : fabric.ids()) {
    const Node& node = fabric.node(id);
    if (node.is_switch()) ports.push_back({id, kManagementPort});
    if (node.is_switch() || node.is_aggregation_node()) continue;
    for (const PortRef port : fabric.ports_of(id)) {
      if (fabric.port(port).peer && !is_further_plane(fabric, port)) ports.push_back(port);
    }
  }
  return ports;
}

std::vector<MembershipChange> membership_changes(const opensm::Partitions& from,
                                                 const opensm::Partitions& to,
                                                 const Snapshot& snapshot, ChangeFrom start) {
  const opensm::KeyTables before(from);
  const opensm::KeyTables after(to);
  std::map<std::pair<unsigned, KeyChange>, MembershipChange> gathered;
  const auto entry_of = [&](KeyChange change) -> MembershipChange& {
    return gathered.try_emplace({change.partition(), change}, MembershipChange{change})
        .first->second;
  };
  std::set<Guid> absent;
  for (const auto* tables : {&before, &after}) {
    for (const Guid guid : tables->named_ports()) absent.insert(guid);
  }
  const auto master = master_of(snapshot);
  for (const PortRef port : member_ports(snapshot.fabric)) {
    const opensm::PortIdentity who = opensm::identity_of(snapshot.fabric, port, master);
    absent.erase(who.guid);
    const PartitionTable* held =
        start == ChangeFrom::ports ? key_table_at(snapshot, port) : nullptr;
    const PartitionTable old = held != nullptr ? *held : before.keys_of(who).table;
    for (const KeyChange change : key_changes(old, after.keys_of(who).table)) {
      entry_of(change).ports.push_back(port);
    }
  }
  for (const Guid guid : absent) {
    for (const KeyChange change :
         key_changes(before.keys_of({guid}).table, after.keys_of({guid}).table)) {
      entry_of(change).absent.push_back(guid);
    }
  }
  std::vector<MembershipChange> changes;
  changes.reserve(gathered.size());
  for (auto& [order, change] : gathered) changes.push_back(std::move(change));
  return changes;
}

std::string who_changes(const MembershipChange& change, const tenants::PortNames& names,
                        const Bindings& bindings) {
  std::string who = names.of(change.ports);
  if (change.absent.empty()) return who;
  std::map<Guid, std::string> bound;
  for (const Binding& binding : bindings.ports) bound[binding.guid] = binding.name;
  std::vector<std::string> absent;
  absent.reserve(change.absent.size());
  for (const Guid guid : change.absent) {
    absent.push_back(bound.contains(guid) ? bound[guid] : to_string(guid));
  }
  return fmt::format("{}{}not on the fabric: {}", who, who.empty() ? "" : "; ",
                     text::join(absent, ","));
}

std::string effect_of(const opensm::Partitions& file, const std::vector<MembershipChange>& changes,
                      const Fabric& fabric) {
  if (file.rejection) return "OpenSM discards it, since " + file.rejection->cause;
  if (!file.from_a_file) return "there is no such file";
  const MembershipChange& first = changes.at(0);
  std::string effect = fmt::format(
      "it makes {} {} of {}", tenants::shortened(who_changes(first, tenants::PortNames(fabric))),
      standing_of(first.change.to), opensm::names_of(file).of(first.change.partition()));
  if (changes.size() > 1) effect += ", with " + text::counted(changes.size() - 1, "other change");
  return effect;
}

}  // namespace ibwarden::qos
