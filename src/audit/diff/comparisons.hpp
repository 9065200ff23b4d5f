#pragma once

#include "cabling/matching.hpp"
#include "ibwarden/audit/diff.hpp"

namespace ibwarden::audit {

// Two snapshots, and which node is which.
struct Comparison {
  const Snapshot& before;
  const Snapshot& after;
  Matching matching;

  std::optional<PortRef> now(PortRef old_port) const {
    const auto node = matching.forward[number(old_port.node)];
    if (!node || !after.fabric.node(*node).has_port(old_port.port)) return std::nullopt;
    return PortRef{*node, old_port.port};
  }
};

void compare_settings(const Comparison& both, Diff& diff);
// Call it after the unseen nodes have been added to `diff`.
void compare_managers(const Comparison& both, Diff& diff);

}  // namespace ibwarden::audit
