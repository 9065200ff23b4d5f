#pragma once

#include "ibwarden/audit/audit.hpp"
#include "ibwarden/audit/rules.hpp"

// One file of this folder makes each.
namespace ibwarden::audit {

void check_rates(const Snapshot& snapshot, Report& report);
void check_states(const Snapshot& snapshot, Report& report);
void check_counters(const Snapshot& snapshot, const Options& options, Report& report);
void check_identities(const Snapshot& snapshot, Report& report);

}  // namespace ibwarden::audit
