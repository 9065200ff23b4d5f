#pragma once

#include <vector>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::audit {

// The managers that are in one state, the best first.
std::vector<Manager> managers_in(const Snapshot& snapshot, ManagerState state);

// Ports that have IsSM set, but whose manager did not answer.
std::vector<PortRef> silent_managers(const Snapshot& snapshot);

// Whether both managers run on one machine, and so would stop together.
bool share_a_host(const Fabric& fabric, const Manager& a, const Manager& b);

// With its state and priority as the note.
PortPlace place_of_manager(const Fabric& fabric, const Manager& manager);

// sm.none, sm.no-standby, sm.split and sm.embedded. It reports a missing master or standby only if
// every port was seen. For a snapshot without managers, it lists them as not checked.
void check_managers(const Snapshot& snapshot, Report& report);

}  // namespace ibwarden::audit
