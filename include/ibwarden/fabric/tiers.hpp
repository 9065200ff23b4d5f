#pragma once

#include <string>
#include <vector>

#include "ibwarden/fabric/fabric.hpp"

namespace ibwarden {

// Each node's level in the tree: 0 for adapters and routers, 1 for leaves, 2 for spines. A spine
// with a few hosts is still a spine, and a leaf whose hosts are off is still a leaf. Where the
// switches form no tree, as in a ring, it is the number of cables to the nearest host.
class Tiers {
 public:
  explicit Tiers(const Fabric& fabric);

  unsigned of(NodeId node) const { return tiers_.at(number(node)); }
  bool is_tree() const { return is_tree_; }

 private:
  std::vector<unsigned> tiers_;
  bool is_tree_ = false;
};

// "host", "leaf", "spine", "core", "tier 4".
std::string tier_name(unsigned tier);

}  // namespace ibwarden
