#pragma once

#include <optional>
#include <vector>

#include "ibwarden/fabric/fabric.hpp"

namespace ibwarden::audit {

// Which node of one fabric is which of another.
struct Matching {
  std::vector<std::optional<NodeId>> forward;
  std::vector<std::optional<NodeId>> backward;
};

// Whether a node with a name of its own may be matched with another name in its place.
enum class NamesMayDiffer : bool { no, yes };

// Matches by GUID first, then by name, and last by the ports that a node's cables lead to.
Matching match_nodes(const Fabric& from, const Fabric& to, NamesMayDiffer names_may_differ);

}  // namespace ibwarden::audit
