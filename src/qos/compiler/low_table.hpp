#pragma once

#include <vector>

#include "ibwarden/qos/compiler.hpp"

// Tables for switches whose firmware mishandles the high limit, and a weight of 0.
namespace ibwarden::qos {

struct LaneDemands {
  std::vector<VirtualLane> high;
  std::vector<LaneShare> shares;  // they add up to 1
};

// The low table is long enough to fill every port's table, and has no zero weight. High-priority
// lanes get frequent turns of the largest weight in it. The high table has no weight, and names a
// spare lane if there is one.
Arbiter arbiter_without_high_table(const LaneDemands& demands, const Target& target);

}  // namespace ibwarden::qos
