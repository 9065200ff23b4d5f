#pragma once

#include "stage.hpp"

// In both, `master` is the manager that the drill stops.
namespace ibwarden::sm {

// Watches the command that was started at `stage.began`, and keeps `stage` up to date, so that it
// holds what was seen even if os::Interrupted is thrown.
void follow_takeover(const DrillPlan& plan, sweep::ManagerPoller& poller, PortRef master,
                     Stage& stage);

// Adds the takeover's findings, timeline and JSON details to the report.
void judge_takeover(const Stage& stage, const DrillPlan& plan, const Fabric& fabric, PortRef master,
                    Report& report);

}  // namespace ibwarden::sm
