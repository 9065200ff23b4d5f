#include "checks.hpp"
#include "ibwarden/qos/failover.hpp"
#include "ibwarden/qos/failover_rules.hpp"

namespace ibwarden::sm {
namespace {

FilePlace place_of_priority(const ManagerFiles& files) {
  const auto* line = files.config.options.find("sm_priority");
  return {files.name(), line != nullptr ? line->line : 0};
}

// Of equal priorities the lower GUID wins, and the files do not say whose that is.
bool may_displace(const qos::Priorities& standby, const qos::Priorities& master) {
  return standby.as_standby >= master.as_master;
}

}  // namespace

void check_priorities(const std::vector<ManagerFiles>& files, Report& report) {
  for (const ManagerFiles& own : files) {
    const qos::Priorities ours = qos::priorities_of(own.config.options);
    if (ours.as_master >= ours.as_standby) continue;
    Finding& finding =
        report.add(rules::sm_config_hazard, {place_of_priority(own)},
                   fmt::format("sm_priority is {}, but NVIDIA's OpenSM takes on "
                               "master_sm_priority, which is {}, when it becomes master",
                               ours.as_standby, ours.as_master));
    finding.severity = Severity::warning;
    finding.fix = "set every manager's sm_priority below master_sm_priority";
    for (const ManagerFiles& other : files) {
      const qos::Priorities theirs = qos::priorities_of(other.config.options);
      if (&other == &own || !may_displace(ours, theirs) || !may_displace(theirs, ours)) continue;
      finding.severity = Severity::error;
      finding.message += fmt::format(
          "; this manager and the one that uses {} may keep taking the subnet from each other",
          other.name());
      break;
    }
  }
}

}  // namespace ibwarden::sm
