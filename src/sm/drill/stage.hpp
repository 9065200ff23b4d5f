#pragma once

#include <optional>

#include "ibwarden/sm/drill.hpp"
#include "ibwarden/sweep/manager_poller.hpp"

// What the two timed stages of a drill, the takeover and the hand-back, have in common.
namespace ibwarden::sm {

using sweep::Duration;
using sweep::Instant;

// How long a command's effect is awaited when there is little reason to expect one.
inline constexpr std::chrono::seconds kShortGrace{2};

// A user's command, and the change of master that followed it.
struct Stage {
  Instant began;
  Instant ended;
  std::optional<int> status;  // absent if the command had not ended

  std::optional<Instant> lost;  // its last answer as master; absent if it stayed master
  bool handed_over = false;     // the old master went on as a standby
  std::optional<Instant> discovering;
  std::optional<sweep::Readiness> readiness;  // of the manager that became master, if one did
  std::vector<PortRef> masters;               // at the end
  bool settled = false;                       // at the end one master served
  bool blind = false;

  std::optional<Instant> served() const {
    return settled && readiness ? readiness->complete() : std::nullopt;
  }
  // From the old master's last answer until the new one served.
  std::optional<Duration> outage() const {
    return lost && served() ? std::optional(*served() - *lost) : std::nullopt;
  }
};

// Keeps a stage up to date with a poller and a command.
class StageRecorder {
 public:
  StageRecorder(const Action& action, const sweep::ManagerPoller& poller, Stage& stage)
      : action_(action), poller_(poller), stage_(stage), outgoing_(poller.readiness().master) {}

  void update();
  // Both are false until the command has ended.
  bool has_waited(Duration after_command) const {
    return stage_.status && stage_.ended >= command_ended_ + after_command;
  }
  bool was_asked_since_command(PortRef manager) const {
    return stage_.status && poller_.polled(manager).asked >= command_ended_;
  }

 private:
  const Action& action_;
  const sweep::ManagerPoller& poller_;
  Stage& stage_;
  PortRef outgoing_;
  Instant command_ended_;
};

// The timeline counts from the loss of the master, or else from the first command.
inline FractionalSeconds on_timeline(const Stage& takeover, Instant when) {
  return when - takeover.lost.value_or(takeover.began);
}

// When `who` became master, the ports pointed at it, and its SA answered.
void add_moments_of_readiness(const Stage& stage, const Stage& takeover, const std::string& who,
                              bool budgeted, Timeline& timeline);

// How the stage's command ended, such as "exited with status 1".
std::string how_it_ended(const Stage& stage);
// Why a stage that ran its course did not end with one master that serves.
std::string what_is_unsettled(const Stage& stage, const Fabric& fabric);
Places places_of_masters(const Stage& stage, const Fabric& fabric);
text::Json seconds_or_null(std::optional<Duration> time);
// Adds the finding sm.drill-inconclusive.
void add_doubt(Report& report, std::string message, std::string_view fix = {});

}  // namespace ibwarden::sm
