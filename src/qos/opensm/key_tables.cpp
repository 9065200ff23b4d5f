#include "ibwarden/qos/opensm/key_tables.hpp"

#include <algorithm>
#include <set>

namespace ibwarden::qos::opensm {

PortIdentity identity_of(const Fabric& fabric, PortRef port, std::optional<PortRef> manager) {
  return {fabric.port(port).guid, fabric.node(port.node).type, port == manager};
}

KeyTables::KeyTables(const Partitions& partitions) : partitions_(partitions) {
  for (const Partition& partition : partitions.all) {
    const std::size_t index = grants_.size();
    Grants& grants = grants_.emplace_back();
    for (std::size_t i = 0; i < partition.grants.size(); ++i) {
      const Grant& grant = partition.grants[i];
      if (grant.who == Grant::Who::port) {
        grants.of_ports[grant.port] = i;
      } else {
        grants.general[{grant.who, grant.node_type}] = i;
      }
    }
    if (!grants.general.empty()) {
      open_.push_back(index);
      continue;
    }
    for (const auto& [guid, last] : grants.of_ports) naming_[guid].push_back(index);
  }
}

const Grant* KeyTables::grant_in(const Partition& partition, const PortIdentity& port) const {
  const Grants& grants = grants_.at(&partition - partitions_.all.data());
  std::optional<std::size_t> last;
  const auto own = grants.of_ports.find(port.guid);
  if (own != grants.of_ports.end()) last = own->second;
  for (const auto& [kind, index] : grants.general) {
    const auto [who, type] = kind;
    const bool covers = who == Grant::Who::all ||
                        (who == Grant::Who::node_type && type == port.type) ||
                        (who == Grant::Who::manager && port.is_manager);
    if (covers) last = std::max(last.value_or(0), index);
  }
  return last ? &partition.grants[*last] : nullptr;
}

PortKeys KeyTables::keys_of(const PortIdentity& port, bool allow_both) const {
  PortKeys keys;
  unsigned highest = 0;
  const auto add = [&](std::size_t index) {
    const Partition& partition = partitions_.all[index];
    const Grant* grant = grant_in(partition, port);
    if (grant == nullptr) return;
    keys.table.push_back(key_of(partition.pkey, grant->full));
    keys.entries += allow_both && grant->both ? 2 : 1;
    if (grant->first > highest) keys.first = partition.pkey;
    highest = std::max(highest, grant->first);
  };
  std::ranges::for_each(open_, add);
  if (const auto named = naming_.find(port.guid); named != naming_.end()) {
    std::ranges::for_each(named->second, add);
  }
  std::ranges::sort(keys.table, {}, partition_of);
  return keys;
}

std::vector<Guid> KeyTables::named_ports() const {
  std::set<Guid> guids;
  for (const Grants& grants : grants_) {
    for (const auto& [guid, last] : grants.of_ports) guids.insert(guid);
  }
  return {guids.begin(), guids.end()};
}

tenants::PartitionNames names_of(const Partitions& partitions) {
  tenants::PartitionNames names;
  for (const Partition& partition : partitions.all) {
    if (partition.pkey != kDefaultPartition) names.add(partition.pkey, partition.name);
  }
  return names;
}

}  // namespace ibwarden::qos::opensm
