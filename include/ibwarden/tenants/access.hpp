#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/tenants/words.hpp"

// Whether two ports can talk, by their own P_Key tables and those of their switch ports.
namespace ibwarden::tenants {

// The cabled ports of hosts' adapters, as the list 'all' means them.
std::vector<PortRef> host_ports(const Fabric& fabric);

// The ports between switches that enforce partitions. OpenSM turns that off there.
std::vector<PortRef> filters_between_switches(const Fabric& fabric);

// What the switch port at the other end of the cable does with a partition's packets.
enum class Passage : std::uint8_t { open, doubtful, blocked };

struct Membership {
  PartitionKey key{};
  Passage passage = Passage::open;

  auto operator<=>(const Membership&) const = default;
};

// Two ports have one relation in each partition that they share. The highest of these values is
// their overall relation.
enum class Relation : std::uint8_t {
  strangers,
  both_limited,
  blocked,
  doubtful,
  talk,
  unread,
  inactive
};

inline bool is_apart(Relation relation) { return relation <= Relation::blocked; }
inline bool is_unknown(Relation relation) {
  return !is_apart(relation) && relation != Relation::talk;
}

// Everything that decides which other ports a port can talk to.
struct Access {
  std::vector<Membership> memberships;  // in order of partition
  std::optional<Relation> unknown;      // unread or inactive

  auto operator<=>(const Access&) const = default;
};

Access access_of(const Snapshot& snapshot, PortRef port);
// The access of a port that has this table, if its switch port drops nothing.
Access access_of(const PartitionTable& table);

Relation relation_of(const Access& a, const Access& b);
// The shared partitions in which they have that relation.
std::vector<unsigned> partitions_with(Relation relation, const Access& a, const Access& b);
// "both are only limited members of 0x7fff (default)". It suits any number of pairs.
std::string reason_for(Relation relation, const std::vector<unsigned>& partitions,
                       const PartitionNames& names);

// Ports that have the same Access.
struct Group {
  Access access;
  std::vector<PortRef> ports;
};

// In order of their first ports.
std::vector<Group> groups_of(const Snapshot& snapshot, const std::vector<PortRef>& ports);

// The partition in which every sender can talk to every receiver: the default one if it serves, and
// otherwise the lowest. A port whose table is not known fits any. Throws Error if there is none.
unsigned common_partition(const Snapshot& snapshot, const std::vector<PortRef>& senders,
                          const std::vector<PortRef>& receivers);

}  // namespace ibwarden::tenants
