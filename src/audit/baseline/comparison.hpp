#pragma once

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::audit {

// Marks each fault of `report` as new or not. A fault of `earlier` that is gone goes into
// Report::fixed if the snapshot shows the repair, and otherwise into baseline.unconfirmed.
void compare_findings(const Snapshot& baseline, const Report& earlier, const Snapshot& snapshot,
                      Report& report);

// Sets Finding::is_new, and adds the counts. Call it after waivers and --hosts have removed their
// places.
void sum_up_changes(Report& report);

}  // namespace ibwarden::audit
