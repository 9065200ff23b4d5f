#include "hand_back.hpp"

#include "ibwarden/audit/manager_rules.hpp"
#include "ibwarden/audit/managers.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/sm/rules.hpp"
#include "ibwarden/text/units.hpp"
#include "status/checks.hpp"

namespace ibwarden::sm {
namespace {

using OldMaster = HandBack::OldMaster;

// What happened to the fabric. The restore command's own result is judged separately.
enum class HandBackOutcome : std::uint8_t {
  sound,
  spoiled_by_takeover,  // the takeover's findings already say why
  went_blind,
  hung_on_simulator,
  slow,
  cut_short,
  never_settled,
};

// Nothing unless the old master served again.
std::optional<Duration> time_until_master_again(const Stage& stage, const Stage& takeover,
                                                PortRef master) {
  const auto served = stage.served();
  if (!takeover.lost || !served || stage.masters.front() != master) return std::nullopt;
  return *served - stage.began;
}

std::optional<Duration> time_between_masters(const Stage& stage, const Stage& takeover,
                                             PortRef master) {
  if (!takeover.served() || !time_until_master_again(stage, takeover, master)) return std::nullopt;
  return stage.outage();
}

HandBackOutcome outcome_of(const HandBack& seen, const Stage& takeover, const DrillPlan& plan) {
  using enum HandBackOutcome;
  const Stage& stage = seen.stage;
  if (stage.blind) return takeover.blind ? spoiled_by_takeover : went_blind;
  if (seen.old_master == OldMaster::hung_on_simulator) return hung_on_simulator;
  // The outage counts whichever manager ended it: the command may have restarted the new master.
  if (takeover.served() && stage.outage() > plan.budget) return slow;
  if (stage.settled) return sound;
  if (!takeover.served()) return spoiled_by_takeover;
  return stage.ended - stage.began < plan.patience ? cut_short : never_settled;
}

void describe_hand_back(const HandBack& seen, const Stage& takeover, const Fabric& fabric,
                        PortRef master, Report& report) {
  const Stage& stage = seen.stage;
  const std::string old = name_of(fabric, master);
  const auto whole = time_until_master_again(stage, takeover, master);
  const auto outage = time_between_masters(stage, takeover, master);
  report.details.emplace_back("handback_seconds", seconds_or_null(whole));
  report.details.emplace_back("handback_outage_seconds", seconds_or_null(outage));
  Timeline& timeline = report.timeline.value();
  timeline.moments.push_back({"the restore command begins", on_timeline(takeover, stage.began)});
  if (!takeover.lost) return;
  if (!takeover.handed_over) {
    timeline.moments.push_back(
        {old + " answers again",
         seen.returned ? std::optional(on_timeline(takeover, *seen.returned)) : std::nullopt});
  }
  if (whole) {
    add_moments_of_readiness(stage, takeover, old, false, timeline);
    std::string line = fmt::format("{} was master again {} after the restore command began", old,
                                   text::format_duration(*whole));
    if (outage)
      line +=
          fmt::format(", and no master served for {} in between", text::format_duration(*outage));
    report.headlines.push_back(std::move(line));
  } else if (seen.old_master != OldMaster::away && stage.settled) {
    report.headlines.push_back(fmt::format("{} is back, and {} stays master", old,
                                           name_of(fabric, stage.masters.front())));
  }
}

void judge_restore_command(const HandBack& seen, const Fabric& fabric, PortRef master,
                           Report& report) {
  const Stage& stage = seen.stage;
  const bool is_away = seen.old_master == OldMaster::away;
  const std::string old = name_of(fabric, master);
  const std::string start_it = fmt::format("start the manager on {} by hand", old);
  if (stage.status != 0) {
    add_doubt(report, "the --restore-with command " + how_it_ended(stage), is_away ? start_it : "");
  } else if (is_away) {
    // The drill does not fail because the old master is still stopped, so this is only a warning.
    report
        .add(rules::sm_no_standby, {place_of(fabric, master)},
             fmt::format("there was no hand-back: the --restore-with command exited with status 0, "
                         "but the manager on {} was not standing by after {}",
                         old, text::format_duration(stage.ended - stage.began)))
        .fix = start_it;
  }
}

}  // namespace

void follow_hand_back(const DrillPlan& plan, sweep::ManagerPoller& poller, PortRef master,
                      Duration grace, bool simulated, HandBack& seen) {
  Stage& stage = seen.stage;
  StageRecorder recorder(plan.restore.value(), poller, stage);
  const sweep::PolledManager& old = poller.polled(master);
  const auto is_out_of_patience = [&] { return stage.ended >= stage.began + plan.patience; };
  const auto state_of_old_master = [&] {
    const bool is_unheard_master =
        stage.masters == std::vector{master} && stage.readiness && !stage.readiness->pointing;
    if (simulated && is_unheard_master &&
        (is_out_of_patience() || stage.ended >= stage.readiness->since + grace)) {
      return OldMaster::hung_on_simulator;
    }
    const bool has_a_role = old.is(ManagerState::standby) || old.is(ManagerState::master);
    return seen.returned && has_a_role ? OldMaster::back : OldMaster::away;
  };
  poller.expect(master);
  poller.watch_until([&] {
    recorder.update();
    if (old.is_gone()) seen.returned.reset();
    if (!seen.returned && old.asked >= stage.began && old.misses == 0) seen.returned = stage.ended;
    seen.old_master = state_of_old_master();
    if (is_out_of_patience() || seen.old_master == OldMaster::hung_on_simulator) return true;
    if (!recorder.was_asked_since_command(master)) return false;
    if (old.is_gone()) return recorder.has_waited(stage.status == 0 ? grace : kShortGrace);
    if (!stage.settled) return false;
    const Manager& serving = poller.polled(stage.masters.front()).manager;
    const bool stays_a_standby = old.is(ManagerState::standby) && !outranks(old.manager, serving);
    return serving.port == master || (stays_a_standby && recorder.has_waited(kShortGrace));
  });
}

void judge_hand_back(const HandBack& seen, const Stage& takeover, const DrillPlan& plan,
                     const Fabric& fabric, PortRef master, Report& report) {
  describe_hand_back(seen, takeover, fabric, master, report);
  judge_restore_command(seen, fabric, master, report);
  const Stage& stage = seen.stage;
  const auto unsettled = [&] {
    return "at the end of the hand-back, " + what_is_unsettled(stage, fabric);
  };
  switch (outcome_of(seen, takeover, plan)) {
    case HandBackOutcome::sound:
    case HandBackOutcome::spoiled_by_takeover: break;
    case HandBackOutcome::went_blind:
      add_doubt(report, "this host's own port was down for a while during the hand-back");
      break;
    case HandBackOutcome::hung_on_simulator:
      add_doubt(
          report,
          fmt::format("{} is master again, but ports do not point at it: on ibsim, an OpenSM that "
                      "outranks the master can hang on taking its place, since the simulator drops "
                      "the reply to its trap",
                      name_of(fabric, master)),
          "restart that manager; on ibsim, restore it with a lower priority than the standby's");
      break;
    case HandBackOutcome::slow:
      report.add(rules::sm_slow_takeover, {place_of(fabric, stage.masters.front())},
                 fmt::format("the hand-back left no manager serving for {}, over the budget of {}",
                             text::format_duration(stage.outage().value()),
                             text::format_duration(plan.budget)));
      break;
    case HandBackOutcome::cut_short: add_doubt(report, unsettled()); break;
    case HandBackOutcome::never_settled:
      report.add(rules::sm_no_takeover, places_of_masters(stage, fabric), unsettled());
      break;
  }
}

}  // namespace ibwarden::sm
