#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/fabric/select.hpp"
#include "ibwarden/tenants/words.hpp"

namespace ibwarden::tenants {

enum class Expectation : std::uint8_t { none, all };

struct ReachQuestion {
  HostPorts from;
  HostPorts to;
  std::optional<Expectation> expected;
  PartitionNames names;
  bool lists_all = false;  // or else the table is cut short
};

Error no_key_tables(const Snapshot& snapshot);

// Judges each ordered pair of two different ports. Throws Error if there is none, or if the
// snapshot has no P_Key tables.
Report reach(const Snapshot& snapshot, const ReachQuestion& question);

// Each partition that these nodes' ports hold, with its full and its limited members.
Table partition_table(const Snapshot& snapshot, const std::vector<NodeId>& nodes,
                      const PartitionNames& names);

// The given host ports whose switch port does not enforce partitions in both directions. Empty if
// the snapshot does not record enforcement.
std::vector<PortRef> unguarded_ports(const Snapshot& snapshot, const std::vector<PortRef>& ports);

}  // namespace ibwarden::tenants
