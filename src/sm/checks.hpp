#pragma once

#include "ibwarden/qos/failover.hpp"
#include "ibwarden/sm/files.hpp"

// What `status` and the drill both ask of a snapshot.
namespace ibwarden::sm {

// sm.stale-ports, for the ports that do not point at this master.
void check_ports_point_at(const Snapshot& snapshot, const Manager& master, Report& report);

// The polling of the standby that would take over, if the files tell it.
std::optional<qos::Polling> polling_of_heir(const Snapshot& snapshot,
                                            const std::vector<ManagerFiles>& files);

inline std::string name_of(const Fabric& fabric, PortRef port) {
  return fabric.node(port.node).name();
}

}  // namespace ibwarden::sm
