#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/qos/bindings.hpp"
#include "ibwarden/qos/opensm/key_tables.hpp"

namespace ibwarden::qos {

// A change in a port's membership of one partition. An empty key means that it is not a member.
struct KeyChange {
  std::optional<PartitionKey> from;
  std::optional<PartitionKey> to;

  unsigned partition() const { return partition_of(from ? *from : to.value()); }
  auto operator<=>(const KeyChange&) const = default;
};

std::vector<KeyChange> key_changes(const PartitionTable& from, const PartitionTable& to);

// "a full member", "a limited member" or "not a member".
std::string standing_of(std::optional<PartitionKey> key);

struct MembershipChange {
  KeyChange change;
  std::vector<PortRef> ports;
  std::vector<Guid> absent;  // ports that the files name, and that are not on the fabric
};

enum class ChangeFrom : std::uint8_t { ports, files };

// Who gains or loses which partition, in order of partition. With ChangeFrom::ports, the old file
// counts only for ports whose tables the snapshot lacks.
std::vector<MembershipChange> membership_changes(const opensm::Partitions& from,
                                                 const opensm::Partitions& to,
                                                 const Snapshot& snapshot, ChangeFrom start);

// A host list, with the absent ports by their bound names, or else their GUIDs.
std::string who_changes(const MembershipChange& change, const tenants::PortNames& names,
                        const Bindings& bindings = {});

// What a file does, as a clause: "it makes gpu03 a full member of 0x0010 (blue)".
std::string effect_of(const opensm::Partitions& file, const std::vector<MembershipChange>& changes,
                      const Fabric& fabric);

// The ports that hold a table of their own: hosts' and routers', and switches' ports 0. Aggregation
// nodes are left out, since SHARP's manager has a say in their keys.
std::vector<PortRef> member_ports(const Fabric& fabric);

}  // namespace ibwarden::qos
