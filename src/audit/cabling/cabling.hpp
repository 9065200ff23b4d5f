#pragma once

#include <optional>
#include <vector>

#include "ibwarden/fabric/plan.hpp"
#include "ibwarden/fabric/report.hpp"

namespace ibwarden::audit {

// By NodeId: the nodes whose shape needs no finding of its own. Once a plan has shown cables to be
// wrong, those are taken for the cause of whatever is odd about the nodes at their ends.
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
