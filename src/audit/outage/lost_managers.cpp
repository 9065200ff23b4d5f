#include <algorithm>

#include "ibwarden/audit/managers.hpp"
#include "ibwarden/fabric/master.hpp"
#include "outage/scenario.hpp"

namespace ibwarden::audit::outage {
namespace {

// Without the managers' answers, a sweep still shows where ports look for the master, and which
// ports say that a manager runs on them.
void check_marked_ports(const Scenario& scenario, Report& report) {
  const Fabric& fabric = scenario.before;
  const std::optional<PortRef> master = master_of(scenario.snapshot);
  if (!master) {
    report.not_checked.push_back(
        {"whether a subnet manager would be lost",
         "this file does not hold the subnet managers; save it with 'discover --managers'"});
    return;
  }
  report.not_checked.push_back(
      {"whether a standby manager could take over",
       "this file lacks the managers' states; save it with 'discover --managers'"});
  Places lost;
  bool keeps_one = false;
  for (const NodeId id : fabric.ids()) {
    for (const PortRef port : fabric.ports_of(id)) {
      const auto& settings = fabric.port(port).settings;
      if (port != master && !(settings && settings->has(Capability::is_sm))) continue;
      keeps_one |= scenario.aftermath.keeps(port);
      if (scenario.aftermath.keeps(port)) continue;
      lost.emplace_back(
          place_of(fabric, port, port == master ? "master" : "a manager other than the master"));
    }
  }
  if (lost.empty()) return;
  if (!keeps_one) {
    report.add(rules::outage_no_manager, std::move(lost), "no subnet manager would be left");
  } else if (!scenario.aftermath.keeps(*master)) {
    report.add(rules::outage_manager_lost, std::move(lost), "the master would be lost");
  } else {
    report
        .add(rules::outage_manager_lost, std::move(lost),
             "a manager other than the master would be lost")
        .fix = "check with 'ibwarden sm status' that a standby remains";
  }
}

// As in the audit, a manager that is still discovering, or on the master's own host, is no standby.
bool has_a_standby(const Fabric& fabric, const std::vector<Manager>& managers) {
  auto master = std::ranges::find(managers, ManagerState::master, &Manager::state);
  if (master == managers.end()) master = std::ranges::min_element(managers, outranks);
  return std::ranges::any_of(managers, [&](const Manager& other) {
    return other.state == ManagerState::standby && !share_a_host(fabric, *master, other);
  });
}

}  // namespace

void check_lost_managers(const Scenario& scenario, Report& report) {
  if (!scenario.snapshot.managers) return check_marked_ports(scenario, report);
  const Fabric& fabric = scenario.before;
  std::vector<Manager> kept;
  Places lost;
  bool loses_master = false;
  for (const Manager& manager : *scenario.snapshot.managers) {
    if (manager.state == ManagerState::not_active) continue;
    if (scenario.aftermath.keeps(manager.port)) {
      kept.push_back(manager);
      continue;
    }
    lost.emplace_back(place_of_manager(fabric, manager));
    loses_master |= manager.state == ManagerState::master;
  }
  if (kept.empty()) {
    const char* message = lost.empty()
                              ? "no subnet manager answers now, so none would move the routes"
                              : "no subnet manager would be left";
    report.add(rules::outage_no_manager, std::move(lost), message);
  } else if (loses_master) {
    const Manager& heir = *std::ranges::min_element(kept, outranks);
    report.add(rules::outage_manager_lost, std::move(lost),
               fmt::format("the master would be lost, and {} would have to take over",
                           fabric.node(heir.port.node).name()));
  } else if (!lost.empty()) {
    const bool keeps_standby = has_a_standby(fabric, kept);
    Finding& finding =
        report.add(rules::outage_manager_lost, std::move(lost),
                   keeps_standby ? "a standby would be lost, but another standby would remain"
                                 : "the master would be left without a standby");
    finding.severity = keeps_standby ? Severity::info : Severity::warning;
    finding.fix = keeps_standby ? "nothing" : "start a standby on a host that stays on the fabric";
  }
}

}  // namespace ibwarden::audit::outage
