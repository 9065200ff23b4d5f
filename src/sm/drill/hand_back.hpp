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

// Works like follow_takeover(). `grace` is how long the manager may take to answer after the
// command has ended. On a simulator, it is also how long the manager may take to reach the ports
// once it is master.
void follow_hand_back(const DrillPlan& plan, sweep::ManagerPoller& poller, PortRef master,
                      Duration grace, bool simulated, HandBack& seen);

// Adds the hand-back's findings, timeline and JSON details to the report.
void judge_hand_back(const HandBack& seen, const Stage& takeover, const DrillPlan& plan,
                     const Fabric& fabric, PortRef master, Report& report);

}  // namespace ibwarden::sm
