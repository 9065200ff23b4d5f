#pragma once

#include <chrono>
#include <optional>

#include "ibwarden/audit/thresholds.hpp"
#include "ibwarden/fabric/plan.hpp"
#include "ibwarden/fabric/report.hpp"

namespace ibwarden::audit {

// Earlier readings of each port's link health, the newest first.
using EarlierHealth = std::map<PortRef, std::vector<LinkHealth>>;

// The caller owns the objects that the pointers refer to. Each pointer may be null.
struct Options {
  // An earlier reading of the fabric. Counters are then judged by what they did since.
  const Snapshot* baseline = nullptr;
  // The time since the baseline, if the caller has a better clock than the snapshots' own.
  std::optional<std::chrono::duration<double>> elapsed;
  Thresholds thresholds;
  bool routes = false;
  const CablingPlan* plan = nullptr;
  bool wants_link_health = false;                 // report its absence even on links below HDR
  const EarlierHealth* earlier_health = nullptr;  // instead of the baseline's
  bool wants_every_cable = false;                 // report the ports whose cable data was not read
};

// Runs every check that the snapshot has the data for, and lists the others as not checked.
Report audit(const Snapshot& snapshot, const Options& options = {});

// Both ends of the worst few hundred cables that the audit would blame. Their modules are worth
// reading.
std::vector<PortRef> suspect_cables(const Snapshot& snapshot, const Options& options);

}  // namespace ibwarden::audit
