#include "catalogue.hpp"

#include <algorithm>

#include "ibwarden/audit/cabling_rules.hpp"
#include "ibwarden/audit/manager_rules.hpp"
#include "ibwarden/audit/outage_rules.hpp"
#include "ibwarden/audit/review_rules.hpp"
#include "ibwarden/audit/route_rules.hpp"
#include "ibwarden/audit/rules.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/fleet/rules.hpp"
#include "ibwarden/host/rules.hpp"
#include "ibwarden/monitor/rules.hpp"
#include "ibwarden/perf/rules.hpp"
#include "ibwarden/qos/drift_rules.hpp"
#include "ibwarden/qos/failover_rules.hpp"
#include "ibwarden/qos/rules.hpp"
#include "ibwarden/rollout/rules.hpp"
#include "ibwarden/sm/rules.hpp"
#include "ibwarden/tenants/rules.hpp"
#include "ibwarden/verify/rules.hpp"

namespace ibwarden::cli {

std::vector<Rule> all_rules() {
  std::vector<Rule> all;
  const auto add = [&](const auto& rules) { all.insert(all.end(), rules.begin(), rules.end()); };
  add(rules::kAuditRules);
  add(rules::kCablingRules);
  add(std::array{rules::scan_incomplete});
  add(rules::kRouteRules);
  add(rules::kOutageRules);
  add(rules::kReviewRules);
  add(rules::kHostRules);
  add(rules::kManagerRules);
  add(rules::kFailoverRules);
  add(rules::kFailoverDrillRules);
  add(rules::kQosRules);
  add(rules::kDriftRules);
  add(rules::kPartitionRules);
  add(rules::kRolloutRules);
  add(rules::kVerifyRules);
  add(rules::kPerfRules);
  add(rules::kFleetRules);
  add(rules::kMonitorRules);
  std::ranges::sort(all, {}, &Rule::name);
  return all;
}

}  // namespace ibwarden::cli
