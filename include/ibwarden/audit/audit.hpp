#pragma once

#include <chrono>
#include <optional>

#include "ibwarden/audit/thresholds.hpp"
#include "ibwarden/fabric/plan.hpp"
#include "ibwarden/fabric/report.hpp"

namespace ibwarden::audit {

// What the pointers point at belongs to the caller, and null means none.
struct Options {
  // An earlier reading of the fabric. Counters are then judged by what they did since.
  const Snapshot* baseline = nullptr;
  // The time since the baseline, if the caller has a better clock than the snapshots' own.
  std::optional<std::chrono::duration<double>> elapsed;
  Thresholds thresholds;
  bool routes = false;
  const CablingPlan* plan = nullptr;
};

// Runs every check that the snapshot has the data for, and lists the others as not checked.
Report audit(const Snapshot& snapshot, const Options& options = {});

// Both ends of the worst few hundred cables that the audit would blame: those worth reading.
std::vector<PortRef> suspect_cables(const Snapshot& snapshot, const Options& options);

}  // namespace ibwarden::audit
