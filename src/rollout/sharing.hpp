#pragma once

#include "plan.hpp"

// Other OpenSMs may read the same files as a manager in the plan.
namespace ibwarden::rollout {

bool runs_on_conf_of(const ManagerProcess& other, const SiteManager& manager);

// Throws Error if two of the plan's managers need different texts in one file.
void warn_of_sharing(Plan& plan, const Change& change, bool in_lab);

// Throws Error if the change would write where a real manager keeps its files, whether or not one
// runs now. A lab's own file may name such a path, and so may --standby.
void keep_within_lab(const Change& change, const RolloutOptions& options);

}  // namespace ibwarden::rollout
