#include "ibwarden/audit/audit.hpp"

#include "checks.hpp"
#include "ibwarden/audit/managers.hpp"
#include "ibwarden/fabric/summary.hpp"

namespace ibwarden::audit {

Report audit(const Snapshot& snapshot) {
  Report report = report_on(snapshot);
  for (const auto check :
       {check_identities, check_states, check_rates, check_counters, check_managers}) {
    check(snapshot, report);
  }
  return report;
}

}  // namespace ibwarden::audit
