#pragma once

#include <vector>

#include "ibwarden/qos/drift.hpp"

namespace ibwarden::monitor {

// Spreads the SA's queries over many checks. Each check sends a query for every rule, a share of
// the other queries, and again those that were answered wrongly last time, so that a finding stays
// until it is fixed.
class PathRota {
 public:
  static constexpr std::size_t kShare = 1000;

  std::vector<PathQuery> next(const qos::drift::Intent& intent, const Snapshot& snapshot);
  Report check(const qos::drift::Intent& intent, const Snapshot& snapshot);

 private:
  std::size_t turn_ = 0;
  std::vector<PathQuery> wrong_;
  Fabric wrong_in_;  // the fabric that the ports in `wrong_` refer to
};

}  // namespace ibwarden::monitor
