#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/qos/drift.hpp"
#include "ibwarden/qos/policy.hpp"
#include "ibwarden/rollout/manager_host.hpp"

// Changes the files of running OpenSMs, and changes them back if the fabric does not follow.
namespace ibwarden::rollout {

// What to ask the SA, once the rest of a snapshot has been read.
using QueryPlan = std::function<std::vector<PathQuery>(const Snapshot&)>;

// A rollout's calls to the outside, which tests replace.
struct Controls {
  std::function<Snapshot()> read_managers;
  // Reads the fabric with its QoS tables, its managers and the SA's answers.
  std::function<Snapshot(const QueryPlan&)> read;
  std::function<void(const std::string&)> say;
  ManagerHost here{"", serve};
  std::string simulator = own_simulator();
  bool in_lab = is_in_lab();
};

struct Standby {
  ManagerHost host;
  std::optional<std::string> opensm_conf;
};

struct RolloutOptions {
  std::optional<std::string> opensm_conf;  // by default, the one that the master runs on
  // For the master, and for a standby that needs a restart. By default, each gets SIGHUP.
  std::optional<std::string> reload_with;
  std::vector<Standby> standbys;
  std::vector<Guid> accepted;  // as qos::find_members() takes them
  bool confirmed = false;      // otherwise only the plan is reported, as inconclusive
  // How long to wait while the fabric makes no progress towards what the files say.
  std::chrono::nanoseconds patience = std::chrono::minutes(1);
  std::chrono::nanoseconds pause = std::chrono::milliseconds(500);  // between readings
  qos::drift::Breadth breadth = qos::drift::Breadth::usual;
};

// Both throw Error, with nothing changed, if the change cannot be made. Until the master's change
// has been verified, any failure or Ctrl-C undoes it, and the verdict is `fail`. After that, the
// change stays, and the verdict is `inconclusive`.
Report apply(const qos::Policy& policy, const RolloutOptions& options, const Controls& controls);

struct EarlierState {
  // A backup's name or path. By default, the state before the last policy was applied.
  std::optional<std::string> backup;
  std::optional<unsigned> data_vls;  // how many the ports ran then, if the backup omits it
};

Report roll_back(const EarlierState& to, const RolloutOptions& options, const Controls& controls);

}  // namespace ibwarden::rollout
