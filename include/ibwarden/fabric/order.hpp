#pragma once

#include "ibwarden/fabric/snapshot.hpp"

namespace ibwarden {

// The same snapshot in an order that does not depend on how it was found: switches, adapters and
// routers, each by GUID. Gaps are sorted too, and repeated ones dropped. Every NodeId changes.
Snapshot in_order(Snapshot snapshot);

}  // namespace ibwarden
