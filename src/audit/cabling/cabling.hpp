#pragma once

#include <optional>
#include <vector>

#include "ibwarden/fabric/plan.hpp"
#include "ibwarden/fabric/report.hpp"

namespace ibwarden::audit {

// By NodeId: the nodes that the topology checks skip. Once a plan has shown a cable to be wrong,
// that cable is assumed to be the cause of anything unusual about the nodes at its ends.
using Explained = std::vector<bool>;

struct PlanOutcome {
  Explained explained;
  // If cables are miswired or unexpected: the fabric with those put right. One cable between the
  // wrong tiers can shift the tiers, and make sound switches look odd.
  std::optional<Fabric> mended;
};

PlanOutcome check_plan(const Snapshot& snapshot, const CablingPlan& plan, Report& report);

// With or without a plan.
void check_cabling(const Snapshot& snapshot, const CablingPlan* plan, Report& report);

}  // namespace ibwarden::audit
