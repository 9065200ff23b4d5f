#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "cabling/cabling.hpp"
#include "cabling/sight.hpp"
#include "cabling/words.hpp"
#include "hosts.hpp"
#include "ibwarden/audit/cabling_rules.hpp"
#include "ibwarden/fabric/tiers.hpp"

// The checks that need no plan, because they compare each part of a fabric with similar parts.
namespace ibwarden::audit {

struct Shape {
  const Snapshot& snapshot;
  const Fabric& fabric;  // the snapshot's, unless a plan has mended it
  Tiers tiers;
  Sight sight;
  Explained explained;

  bool is_host(NodeId id) const {
    return !fabric.node(id).is_switch() && !fabric.node(id).is_aggregation_node();
  }
};

// Each check is defined in its own file in this folder. The first two add the switches that they
// name to `explained`.
void check_pieces(Shape& shape, Report& report);
void check_uplinks(Shape& shape, Report& report);
// Checks the switches above `lower_switches`, which must all have the same number of uplinks.
void check_downlinks(Shape& shape, const std::vector<NodeId>& lower_switches, Report& report);
void check_bandwidth(const Shape& shape, Report& report);
void check_single_points(const Shape& shape, Report& report);
void check_adapter_counts(const Shape& shape, const NamedHosts& hosts, Report& report);
void check_rails(const Shape& shape, const NamedHosts& hosts, Report& report);
void check_partitions(const Snapshot& snapshot, Report& report);

// The key with the highest count, and of those the last. The tally must not be empty.
template <typename Key>
const Key& commonest(const std::map<Key, std::size_t>& tally) {
  return std::max_element(tally.rbegin(), tally.rend(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

}  // namespace ibwarden::audit
