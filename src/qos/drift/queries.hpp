#pragma once

#include <vector>

#include "ibwarden/qos/opensm/paths.hpp"

namespace ibwarden::qos::drift {

// Queries that the model says this rule decides, or the default if `rule` is null. They cover both
// ends of its ranges. None if the rule is shadowed, or has no ports on this fabric.
std::vector<PathQuery> witnesses(const opensm::PathModel& model, const opensm::Config& config,
                                 const Fabric& fabric, const opensm::MatchRule* rule);

}  // namespace ibwarden::qos::drift
