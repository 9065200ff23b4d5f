#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/fabric/node.hpp"
#include "ibwarden/fabric/partition_keys.hpp"
#include "ibwarden/fabric/path_record.hpp"
#include "ibwarden/qos/opensm/surprise.hpp"

// partitions.conf.
namespace ibwarden::qos::opensm {

constexpr std::uint16_t base_pkey(std::uint64_t pkey) { return pkey & kDefaultPartition; }

// One item of a partition's member list. Of those that cover a port, the last decides.
struct Grant {
  enum class Who : std::uint8_t { all, node_type, manager, port };

  Who who = Who::all;
  NodeType node_type{};
  Guid port{};
  bool full = false;
  bool both = false;  // full, and with allow_both_pkeys limited too
  // With indx0, the key goes first in the port's table. Of several, the highest number wins.
  unsigned first = 0;
};

struct Partition {
  std::string name;
  std::uint16_t pkey = 0;  // without the membership bit
  ServiceLevel sl{};       // SL0 while QoS is off, whatever the file says
  ServiceLevel written_sl{};
  bool ipoib = false;
  // IPoIB's broadcast group, if it has the usual scope.
  std::optional<BroadcastGroup> broadcast;
  // The SLs of its multicast groups, IPoIB's broadcast group included. No policy overrides them.
  std::vector<ServiceLevel> multicast_sls;
  std::vector<Grant> grants;
  std::set<std::string> extras;  // such as "mgid" and "Q_Key", which are not modelled further
  FilePlace where;  // its last definition; line 0 for a default partition that has none
};

struct Partitions {
  std::vector<Partition> all;  // the default one first
  // After any error OpenSM drops the file, and makes every port a full member of the default.
  std::optional<Problem> rejection;
  Surprises surprises;
  bool from_a_file = false;  // a file exists, and OpenSM accepts it

  const Partition* find(std::uint16_t pkey) const;
  const Partition* find(std::string_view name) const;
};

// Without `bytes`, there is no such file. Never throws.
Partitions parse_partitions(const std::string& file, std::optional<std::string_view> bytes,
                            bool qos);

}  // namespace ibwarden::qos::opensm
