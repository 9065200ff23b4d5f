#pragma once

#include "stage.hpp"

// In both, `master` is the manager that the drill stopped.
namespace ibwarden::sm {

struct HandBack {
  // What had become of that manager at the end.
  enum class OldMaster : std::uint8_t {
    away,
    back,               // as a standby or as master
    hung_on_simulator,  // it is master, and never reached the ports
  };

  Stage stage;
  std::optional<Instant> returned;  // when it answered again
  OldMaster old_master = OldMaster::away;
};

// As follow_takeover(). `grace` is how long the manager gets to show itself after the command has
// ended, and on a simulator also to reach the ports once it is master.
void follow_hand_back(const DrillPlan& plan, sweep::ManagerPoller& poller, PortRef master,
                      Duration grace, bool simulated, HandBack& seen);

// Findings, moments and details.
void judge_hand_back(const HandBack& seen, const Stage& takeover, const DrillPlan& plan,
                     const Fabric& fabric, PortRef master, Report& report);

}  // namespace ibwarden::sm
