#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/qos/drift.hpp"
#include "ibwarden/qos/policy.hpp"

// Installs a policy in a running OpenSM's files, and takes it out again if it does not hold.
namespace ibwarden::rollout {

// What to ask the SA, once the rest of a snapshot has been read.
using QueryPlan = std::function<std::vector<PathQuery>(const Snapshot&)>;

// All that a rollout does outside the files.
struct Controls {
  // With QoS tables, managers and the SA's answers.
  std::function<Snapshot(const QueryPlan&)> read;
  // Makes OpenSM read its files, and returns the command's exit status, or nothing if it had not
  // ended within the patience.
  std::function<std::optional<int>()> reload;
  std::function<void(const std::string&)> say;
};

struct ApplyOptions {
  std::string opensm_conf;
  bool confirmed = false;  // otherwise only the plan is reported, as inconclusive
  // How long the fabric may go without coming nearer to the files.
  std::chrono::nanoseconds patience = std::chrono::minutes(1);
  std::chrono::nanoseconds pause = std::chrono::milliseconds(500);  // between readings
  qos::drift::Breadth breadth = qos::drift::Breadth::usual;
};

// Throws Error, with nothing changed, if the policy cannot be installed. Once a file is replaced,
// every failure and Ctrl-C lead to a rollback, and to the verdict `fail`.
Report apply(const qos::Policy& policy, const ApplyOptions& options, const Controls& controls);

}  // namespace ibwarden::rollout
