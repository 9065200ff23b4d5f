#include "ibwarden/tenants/access.hpp"

#include <algorithm>
#include <set>

#include "ibwarden/fabric/by_cause.hpp"
#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/os/error.hpp"

namespace ibwarden::tenants {
namespace {

// OpenSM gives a switch port its host's keys. Where they differ, only a port that drops a partition
// in both directions is sure to stop it.
Passage passage_at(const Snapshot& snapshot, PortRef switch_port, PartitionKey key) {
  const auto& settings = snapshot.fabric.port(switch_port).settings;
  if (!settings || !settings->enforces_partitions) return Passage::open;
  const PartitionTable* table = key_table_at(snapshot, switch_port);
  if (table == nullptr) return Passage::doubtful;
  if (const auto held = key_in(*table, partition_of(key))) {
    return is_full_member(key) && !is_full_member(*held) ? Passage::doubtful : Passage::open;
  }
  return settings->enforcement() == Enforcement::both ? Passage::blocked : Passage::doubtful;
}

Relation relation_in(Membership a, Membership b) {
  if (!may_talk(a.key, b.key)) return Relation::both_limited;
  const Passage worse = std::max(a.passage, b.passage);
  if (worse == Passage::blocked) return Relation::blocked;
  return worse == Passage::doubtful ? Relation::doubtful : Relation::talk;
}

// Calls `visit` with each shared partition, and their relation in it.
template <typename Visit>
void for_each_shared(const Access& a, const Access& b, Visit visit) {
  auto other = b.memberships.begin();
  for (const Membership one : a.memberships) {
    const unsigned partition = partition_of(one.key);
    while (other != b.memberships.end() && partition_of(other->key) < partition) ++other;
    if (other == b.memberships.end()) return;
    if (partition_of(other->key) == partition) visit(partition, relation_in(one, *other));
  }
}

bool may_talk_in(unsigned partition, const Snapshot& snapshot, PortRef a, PortRef b) {
  const auto one = presumed_key(snapshot, a, partition);
  const auto other = presumed_key(snapshot, b, partition);
  return one && other && may_talk(*one, *other);
}

}  // namespace

std::vector<PortRef> filters_between_switches(const Fabric& fabric) {
  std::vector<PortRef> filters;
  for (const Link& link : fabric.links()) {
    if (!fabric.node(link.b.node).is_switch()) continue;
    for (const PortRef end : {link.a, link.b}) {
      const auto& settings = fabric.port(end).settings;
      if (settings && settings->enforces_partitions) filters.push_back(end);
    }
  }
  return filters;
}

std::vector<PortRef> host_ports(const Fabric& fabric) {
  std::vector<PortRef> ports;
  for (const NodeId id : fabric.ids()) {
    if (!is_host_adapter(fabric.node(id))) continue;
    for (const PortRef port : fabric.ports_of(id)) {
      if (fabric.port(port).peer && !is_further_plane(fabric, port)) ports.push_back(port);
    }
  }
  return ports;
}

Access access_of(const PartitionTable& table) {
  Access access;
  for (const PartitionKey key : memberships_of(table)) access.memberships.push_back({key});
  return access;
}

Access access_of(const Snapshot& snapshot, PortRef port) {
  const PartitionTable* table = key_table_at(snapshot, port);
  if (table == nullptr) return {.unknown = Relation::unread};
  const Port& own = snapshot.fabric.port(port);
  Access access = access_of(*table);
  if (!own.peer) return access;
  // Until the port is active, the manager may not have finished writing its table.
  if (own.state != PortState::active) return {.unknown = Relation::inactive};
  for (Membership& each : access.memberships)
    each.passage = passage_at(snapshot, *own.peer, each.key);
  return access;
}

Relation relation_of(const Access& a, const Access& b) {
  if (a.unknown) return *a.unknown;
  if (b.unknown) return *b.unknown;
  Relation best = Relation::strangers;
  for_each_shared(a, b, [&](unsigned, Relation relation) { best = std::max(best, relation); });
  return best;
}

std::vector<unsigned> partitions_with(Relation relation, const Access& a, const Access& b) {
  std::vector<unsigned> partitions;
  for_each_shared(a, b, [&](unsigned partition, Relation there) {
    if (there == relation) partitions.push_back(partition);
  });
  return partitions;
}

std::string reason_for(Relation relation, const std::vector<unsigned>& partitions,
                       const PartitionNames& names) {
  const std::string which = names.of(partitions);
  switch (relation) {
    case Relation::strangers: return "they share no partition";
    case Relation::both_limited: return "they share only " + which + ", both as limited members";
    case Relation::blocked: return "a switch port drops the packets of " + which;
    case Relation::doubtful: return "a switch port may drop the packets of " + which;
    case Relation::talk: return "through " + which;
    case Relation::unread: return "a P_Key table was not read";
    case Relation::inactive: return "a link is not active";
  }
  return "";
}

std::vector<Group> groups_of(const Snapshot& snapshot, const std::vector<PortRef>& ports) {
  ByCause<Access, std::vector<PortRef>> by_access;
  for (const PortRef port : ports) by_access[access_of(snapshot, port)].push_back(port);
  std::vector<Group> groups;
  for (const auto& [access, members] : by_access) groups.push_back({access, members});
  return groups;
}

unsigned common_partition(const Snapshot& snapshot, const std::vector<PortRef>& senders,
                          const std::vector<PortRef>& receivers) {
  std::set<unsigned> shared = {kDefaultPartition};
  for (const auto* ports : {&senders, &receivers}) {
    for (const PortRef port : *ports) {
      const PartitionTable* table = key_table_at(snapshot, port);
      if (table == nullptr) continue;
      for (const PartitionKey key : *table) shared.insert(partition_of(key));
    }
  }
  for (const PortRef receiver : receivers) {
    for (const PortRef sender : senders) {
      if (sender == receiver) continue;
      std::erase_if(shared,
                    [&](unsigned one) { return !may_talk_in(one, snapshot, sender, receiver); });
      if (!shared.empty()) continue;
      throw Error(fmt::format("{} and {} share no partition in which {} may talk",
                              snapshot.fabric.node(sender.node).name(),
                              snapshot.fabric.node(receiver.node).name(),
                              senders.size() * receivers.size() > 1 ? "all the hosts" : "they"),
                  "choose hosts of one partition, with the receiver or every sender a full member");
    }
  }
  return shared.contains(kDefaultPartition) ? kDefaultPartition : *shared.begin();
}

}  // namespace ibwarden::tenants
