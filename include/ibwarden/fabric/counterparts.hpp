#pragma once

#include <optional>
#include <set>

#include "ibwarden/fabric/snapshot.hpp"

// Two sweeps may number the nodes differently. These functions match nodes by GUID.
namespace ibwarden {

// Nodes that share a GUID cannot be told apart from one sweep to the next.
std::set<Guid> guids_of_several_nodes(const Fabric& fabric);

std::optional<PortRef> same_port(PortRef port, const Fabric& from, const Fabric& to);
// Nothing if either end has gone, or has no LID.
std::optional<PathQuery> same_query(PathQuery query, const Fabric& from, const Fabric& to);
// Like same_query(), but also returns nothing if either end is not active.
std::optional<PathQuery> same_active_query(const PathQuery& query, const Fabric& from,
                                           const Fabric& to);
// The snapshot's answers must be sorted, as a sweep leaves them. Returns null if there is no
// answer.
const PathAnswer* find_answer(const Snapshot& snapshot, const PathQuery& query);

}  // namespace ibwarden
