#pragma once

#include <vector>

#include "ibwarden/fabric/plan.hpp"
#include "ibwarden/fabric/report.hpp"

namespace ibwarden::audit {

// By NodeId: the nodes whose shape needs no finding of its own. Once a plan has shown cables to be
// wrong, those are the cause of whatever is odd about the nodes that it covers.
using Explained = std::vector<bool>;

Explained check_plan(const Snapshot& snapshot, const CablingPlan& plan, Report& report);

// With or without a plan.
void check_cabling(const Snapshot& snapshot, const CablingPlan* plan, Report& report);

}  // namespace ibwarden::audit
