#pragma once

#include "plan.hpp"

namespace ibwarden::rollout {

// Adds what a user must know of the managers before the plan is carried out.
void add_cautions(Plan& plan, const RolloutOptions& options, bool in_lab);

void warn_of_partitions(Plan& plan);

}  // namespace ibwarden::rollout
