#pragma once

#include <functional>

#include "ibwarden/fabric/snapshot.hpp"

namespace ibwarden {

// The same snapshot in an order that does not depend on how it was found: switches, adapters and
// routers, each by GUID. Gaps are sorted too, and repeated ones dropped. Every NodeId changes.
Snapshot in_order(Snapshot snapshot);

// Each port that the origin names, or an item of a list such as the gaps.
void for_each_port_named(Snapshot& snapshot, const std::function<void(PortRef&)>& visit);

}  // namespace ibwarden
