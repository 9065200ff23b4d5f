#pragma once

#include <optional>

#include "ibwarden/sm/drill.hpp"
#include "lookout.hpp"

// The two timed stages of a drill: what was seen of each, and what that means.
namespace ibwarden::sm {

// A user's command, and the change of master that followed it.
struct Stage {
  Instant began;
  Instant ended;
  std::optional<int> status;  // absent if the command had not ended

  std::optional<Instant> lost;      // the master's last answer as such, if there was a last
  bool handed_over = false;         // it stayed, as a standby
  std::optional<Instant> returned;  // the manager that had been stopped answered again
  bool is_back = false;             // and at the end it was a standby or master
  std::optional<Instant> discovering;
  std::optional<Service> service;  // of the manager that became master, if one did
  std::vector<PortRef> masters;    // at the end
  bool settled = false;            // at the end one master served
  bool blind = false;
  bool hung_on_simulator = false;  // the returned manager is master, and never reached the ports

  std::optional<Instant> served() const {
    return settled && service ? service->complete() : std::nullopt;
  }
  // From the old master's last answer until the new one served.
  std::optional<Duration> outage() const {
    return lost && served() ? std::optional(*served() - *lost) : std::nullopt;
  }
};

// Each watches a command that was started at `stage.began`, and keeps `stage` up to date, so that
// it holds what was seen even if os::Interrupted is thrown.
void follow_takeover(const Connection& connection, const DrillPlan& plan, Lookout& lookout,
                     PortRef master, Stage& stage);
// `grace` is how long the manager gets to show itself after the command has ended, and on a
// simulator also to reach the ports once it is master.
void follow_hand_back(const Connection& connection, const DrillPlan& plan, Lookout& lookout,
                      PortRef master, Duration grace, bool simulated, Stage& stage);

// Findings, moments and details. `master` is the manager that the drill stopped.
void judge_takeover(const Stage& stage, const DrillPlan& plan, const Fabric& fabric, PortRef master,
                    Report& report);
void judge_hand_back(const Stage& stage, const Stage& takeover, const DrillPlan& plan,
                     const Fabric& fabric, PortRef master, Report& report);

// The timeline counts from the loss of the master, or else from the first command.
inline FractionalSeconds on_timeline(const Stage& takeover, Instant when) {
  return when - takeover.lost.value_or(takeover.began);
}

}  // namespace ibwarden::sm
