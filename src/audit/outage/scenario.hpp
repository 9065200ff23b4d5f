#pragma once

#include "ibwarden/audit/outage_rules.hpp"
#include "ibwarden/fabric/tiers.hpp"
#include "outage/aftermath.hpp"

namespace ibwarden::audit::outage {

// A fabric before and after an outage.
struct Scenario {
  const Snapshot& snapshot;
  const Fabric& before;  // the snapshot's fabric, without inactive links between switches
  const Fabric& after;   // with only the cables that the aftermath keeps
  const Aftermath& aftermath;
  Tiers tiers;               // of before
  std::set<PortRef> chosen;  // the hosts' ports that are asked about
  bool is_about_some = false;

  // The switches that the chosen ports are cabled to, in either fabric.
  std::set<NodeId> chosen_switches(const Fabric& fabric) const;
};

// The host ports on which the outage has one kind of effect. Absent if they are not known.
using Hurt = std::optional<std::set<PortRef>>;

struct LostPorts {
  std::set<PortRef> of_cut_off_hosts;
  std::set<PortRef> of_other_hosts;
};

// Each check is defined in its own file in this folder.
LostPorts check_hosts(const Scenario& scenario, Report& report);
Hurt check_updown_paths(const Scenario& scenario, Report& report);
Hurt check_crossing_routes(const Scenario& scenario, Report& report);
void check_lost_managers(const Scenario& scenario, Report& report);
void check_new_single_points(const Scenario& scenario, Report& report);
void check_lost_uplinks(const Scenario& scenario, Report& report);

}  // namespace ibwarden::audit::outage
