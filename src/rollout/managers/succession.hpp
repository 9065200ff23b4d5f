#pragma once

#include <vector>

#include "ibwarden/fabric/snapshot.hpp"

// A priority takes effect when its manager reloads, so the order of the reloads decides who is
// master in between.
namespace ibwarden::rollout {

struct Succession {
  Guid master{};  // at the end
  // The managers that keep their present priority while their files change, and the order in which
  // they then get the new one. The master changes at most once, after all have the new files.
  std::vector<Guid> late;
};

// `present` are all the managers. `wanted` are those that change, with their new priorities, in the
// order in which they get their files: the master first.
Succession plan_succession(std::vector<Manager> present, const std::vector<Manager>& wanted);

}  // namespace ibwarden::rollout
