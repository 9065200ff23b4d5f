#pragma once

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/sm/files.hpp"

// What the drill and the watchdog share with `status`.
namespace ibwarden::sm {

// Adds sm.stale-ports for the ports that do not point at this master.
void check_ports_point_at(const Snapshot& snapshot, const Manager& master, Report& report);

// Adds sm.config-hazard for each file under which a manager loses priority by becoming master.
void check_priorities(const std::vector<ManagerFiles>& files, Report& report);

inline std::string name_of(const Fabric& fabric, PortRef port) {
  return fabric.node(port.node).name();
}

}  // namespace ibwarden::sm
