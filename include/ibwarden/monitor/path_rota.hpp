#pragma once

#include <vector>

#include "ibwarden/qos/drift.hpp"

namespace ibwarden::monitor {

// Spreads the SA's queries over many checks. Each asks about every rule, about a share of the rest,
// and again about what was wrong the last time, so that a finding stays until it is mended.
class PathRota {
 public:
  static constexpr std::size_t kShare = 1000;

  std::vector<PathQuery> next(const qos::drift::Intent& intent, const Snapshot& snapshot);
  Report check(const qos::drift::Intent& intent, const Snapshot& snapshot);

 private:
  std::size_t turn_ = 0;
  std::vector<PathQuery> wrong_;
  Fabric wrong_in_;  // whose ports those are
};

}  // namespace ibwarden::monitor
