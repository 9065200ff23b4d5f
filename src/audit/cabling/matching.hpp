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

// By GUID; what is left by name; and what is left then by the ports that its cables lead to.
Matching match_nodes(const Fabric& from, const Fabric& to, NamesMayDiffer names_may_differ);

}  // namespace ibwarden::audit
