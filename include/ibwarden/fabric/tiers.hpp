#pragma once

#include <string>
#include <vector>

#include "ibwarden/fabric/fabric.hpp"

namespace ibwarden {

// How many cables each node is from the nearest host: 0 for adapters and routers, 1 for leaves,
// 2 for spines. Aggregation nodes are inside switches, so they do not count as hosts.
class Tiers {
 public:
  explicit Tiers(const Fabric& fabric);

  unsigned of(NodeId node) const { return tiers_.at(number(node)); }

 private:
  std::vector<unsigned> tiers_;
};

// "host", "leaf", "spine", "core", "tier 4".
std::string tier_name(unsigned tier);

}  // namespace ibwarden
