#pragma once

#include <cstdint>
#include <optional>

#include "ibwarden/qos/policy.hpp"
#include "ibwarden/sm/action.hpp"
#include "ibwarden/sm/files.hpp"
#include "ibwarden/sweep/connection.hpp"

namespace ibwarden::sm {

struct FlowOutcome {
  std::uint64_t messages = 0;
  sweep::Duration longest_stall{};
  std::string failure;    // why the connection broke, if it did
  std::string elsewhere;  // set if the flow ran on another network, and says why
};

// A connection that stays open throughout. Both calls may throw Error.
struct TrafficProbe {
  std::string description;
  std::function<void(const Fabric&)> start;  // returns once messages flow
  std::function<FlowOutcome()> stop;
};

struct DrillPlan {
  Action fail;
  std::optional<Action> restore;
  sweep::Duration budget = std::chrono::seconds(10);
  sweep::Duration patience = std::chrono::minutes(2);  // for a takeover, a hand-back or a command
  std::optional<qos::Policy> policy;
  std::optional<qos::opensm::Files> base;  // the files that the policy was merged into
  std::vector<ManagerFiles> files;
  std::optional<TrafficProbe> traffic;
  bool confirmed = false;
  bool forced = false;
  bool allow_reroute = false;
  std::function<void(const std::string&)> log = [](const std::string&) {};
};

struct DrillOutcome {
  Report report;  // it always has a verdict
  Snapshot before;
};

// Once `fail` has started, `restore` runs whatever happens, and nothing is thrown. Before that it
// throws Error and os::Interrupted.
DrillOutcome drill(const sweep::Connection& connection, const DrillPlan& plan);

}  // namespace ibwarden::sm
