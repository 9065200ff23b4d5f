#pragma once

#include <string>
#include <vector>

#include "ibwarden/lab/manager_plan.hpp"

namespace ibwarden::lab {

// Boots the twin in ibsim, starts the managers, runs the command attached to the subnet, and
// returns its exit status. Meanwhile it serves inject(). Nothing outlives it.
// Throws Error if a step fails.
int run_on_twin(const Twin& twin, const std::vector<ManagerPlan>& managers,
                const std::vector<std::string>& command);

}  // namespace ibwarden::lab
