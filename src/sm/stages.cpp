#include "stages.hpp"

#include <algorithm>

#include "checks.hpp"
#include "ibwarden/audit/manager_rules.hpp"
#include "ibwarden/audit/managers.hpp"
#include "ibwarden/sm/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::sm {
namespace {

using text::format_duration;

// How long a command's effect is awaited when there is little reason to expect one.
constexpr std::chrono::seconds kShortGrace{2};

// Keeps a stage up to date with a lookout and a command.
class Follower {
 public:
  Follower(const Connection& connection, const Action& action, const Lookout& lookout, Stage& stage)
      : connection_(connection),
        action_(action),
        lookout_(lookout),
        stage_(stage),
        outgoing_(lookout.service().master) {}

  void update() {
    stage_.ended = connection_.now();
    if (!stage_.status) {
      stage_.status = action_.status();
      command_ended_ = stage_.ended;
    }
    stage_.masters = lookout_.masters();
    stage_.settled = lookout_.is_settled();
    stage_.blind = lookout_.was_blind();
    // One that stops being master and becomes it again was lost when it first stopped.
    const Sighting& old = lookout_.sighting(outgoing_);
    if (!stage_.lost && !old.is(ManagerState::master)) {
      stage_.lost = std::max(old.last_master, stage_.began);
      stage_.handed_over = old.is(ManagerState::standby);
    } else if (stage_.lost && old.is(ManagerState::master) && !old.returned && !old.discovering) {
      stage_.lost = std::nullopt;
    }
    const Service& service = lookout_.service();
    if (service.since <= stage_.began) return;
    stage_.service = service;
    stage_.discovering = within_stage(lookout_.sighting(service.master).discovering);
    // After a spell with two masters, the time counts from the moment that there were two.
    if (stage_.lost) stage_.lost = std::min(*stage_.lost, service.since);
  }

  std::optional<Instant> within_stage(std::optional<Instant> when) const {
    return when >= stage_.began ? when : std::nullopt;
  }
  // False until the command has ended.
  bool has_waited(Duration after_command) const {
    return stage_.status && stage_.ended >= command_ended_ + after_command;
  }
  bool was_asked_since_command(PortRef manager) const {
    return stage_.status && lookout_.sighting(manager).asked >= command_ended_;
  }

 private:
  const Connection& connection_;
  const Action& action_;
  const Lookout& lookout_;
  Stage& stage_;
  PortRef outgoing_;
  Instant command_ended_;
};

std::string how_it_ended(const Stage& stage) {
  return stage.status
             ? fmt::format("exited with status {}", *stage.status)
             : fmt::format("had not ended after {}", format_duration(stage.ended - stage.began));
}

void add_doubt(Report& report, std::string message, std::string_view fix = {}) {
  Finding& finding = report.add(rules::sm_drill_inconclusive, {}, std::move(message));
  if (!fix.empty()) finding.fix = fix;
}

Places places_of_masters(const Stage& stage, const Fabric& fabric) {
  Places where;
  for (const PortRef port : stage.masters) where.emplace_back(place_of(fabric, port, "master"));
  return where;
}

// Why a stage that ran its course did not end with one master that serves.
std::string what_is_unsettled(const Stage& stage, const Fabric& fabric) {
  if (stage.masters.empty()) return "no manager is master";
  if (stage.masters.size() > 1) return fmt::format("{} managers are master", stage.masters.size());
  const bool pointing = stage.service && stage.service->pointing;
  return fmt::format("{} is master, but {}", name_of(fabric, stage.masters[0]),
                     pointing ? "its SA does not answer" : "ports do not point at it");
}

void add_moments_of_service(const Stage& stage, const Stage& takeover, const std::string& who,
                            bool budgeted, Timeline& timeline) {
  const auto at = [&](std::optional<Instant> when) {
    return when ? std::optional(on_timeline(takeover, *when)) : std::nullopt;
  };
  const Service service = stage.service.value_or(Service{});
  timeline.moments.push_back(
      {who + " is master", stage.service ? at(service.since) : std::nullopt});
  // What had not come when the watching ended is late only if the budget had passed by then.
  const bool cut_short = budgeted && on_timeline(takeover, stage.ended) <= timeline.budget;
  const auto add = [&](std::string name, std::optional<Instant> when) {
    const bool is_open = cut_short && !when;
    timeline.moments.push_back({std::move(name), at(when),
                                is_open ? "the drill ended before the budget had passed" : "",
                                budgeted && !is_open});
  };
  add("ports point at it", service.pointing);
  add("its SA answers", service.answering);
}

void add_moments_of_takeover(const Stage& stage, const Fabric& fabric, PortRef master,
                             Timeline& timeline) {
  if (!stage.lost) return timeline.moments.push_back({"the master is lost", std::nullopt});
  timeline.moments.push_back(
      {stage.handed_over ? "the master hands over" : "the master is lost", FractionalSeconds(0),
       fmt::format("{} last answered as master {:.2f} s after the command began",
                   name_of(fabric, master), FractionalSeconds(*stage.lost - stage.began).count())});
  const std::string who = stage.service ? name_of(fabric, stage.service->master) : "a standby";
  if (stage.discovering) {
    timeline.moments.push_back({who + " is discovering", on_timeline(stage, *stage.discovering)});
  } else if (stage.service && !stage.handed_over) {
    timeline.moments.push_back({who + " is discovering", on_timeline(stage, stage.service->since),
                                "by then; it was too brief to be seen between two polls"});
  }
  add_moments_of_service(stage, stage, who, true, timeline);
}

void add_slow_takeover(const Stage& stage, const DrillPlan& plan, const Fabric& fabric,
                       Report& report) {
  const Service& service = stage.service.value();
  const Duration noticing = stage.discovering.value_or(service.since) - stage.lost.value();
  const Duration sweeping = stage.outage().value() - noticing;
  Finding& finding = report.add(
      rules::sm_slow_takeover, {place_of(fabric, service.master)},
      fmt::format("the takeover took {}, over the budget of {}: {} to notice, and {} to sweep",
                  format_duration(*stage.outage()), format_duration(plan.budget),
                  format_duration(noticing), format_duration(sweeping)));
  if (sweeping >= plan.budget) {
    finding.fix =
        "no polling makes up for that sweep: raise the budget, or try a higher "
        "max_wire_smps and use_optimized_slvl";
  }
}

text::Json seconds_or_null(std::optional<Duration> time) {
  return time ? text::Json(FractionalSeconds(*time).count()) : text::Json();
}

}  // namespace

void follow_takeover(const Connection& connection, const DrillPlan& plan, Lookout& lookout,
                     PortRef master, Stage& stage) {
  Follower follower(connection, plan.fail, lookout, stage);
  bool told = false;
  lookout.watch_until([&] {
    follower.update();
    if (stage.lost && !std::exchange(told, true)) {
      connection.log("the master is lost; waiting for a standby");
    }
    if (stage.ended >= stage.lost.value_or(stage.began) + plan.patience) return true;
    if (!stage.settled) return false;
    if (stage.masters.front() != master) return stage.status.has_value();
    // Some commands, such as a reboot, end before they take effect.
    return follower.has_waited(stage.status == 0 ? std::max<Duration>(plan.budget, kShortGrace)
                                                 : kShortGrace);
  });
}

void follow_hand_back(const Connection& connection, const DrillPlan& plan, Lookout& lookout,
                      PortRef master, Duration grace, bool simulated, Stage& stage) {
  Follower follower(connection, plan.restore.value(), lookout, stage);
  const Sighting& old = lookout.sighting(master);
  lookout.expect(master);
  lookout.watch_until([&] {
    follower.update();
    if (!old.is_gone() && old.asked >= stage.began && old.misses == 0 && !stage.returned) {
      stage.returned = stage.ended;
    }
    if (old.is_gone()) stage.returned.reset();
    stage.is_back =
        stage.returned && (old.is(ManagerState::standby) || old.is(ManagerState::master));
    const bool out_of_patience = stage.ended >= stage.began + plan.patience;
    stage.hung_on_simulator = simulated && stage.masters == std::vector{master} && stage.service &&
                              !stage.service->pointing &&
                              (out_of_patience || stage.ended >= stage.service->since + grace);
    if (out_of_patience || stage.hung_on_simulator) return true;
    if (!follower.was_asked_since_command(master)) return false;
    if (old.is_gone()) return follower.has_waited(stage.status == 0 ? grace : kShortGrace);
    if (!stage.settled) return false;
    const Manager& serving = lookout.sighting(stage.masters.front()).manager;
    return serving.port == master ||
           (old.is(ManagerState::standby) && !audit::outranks(old.manager, serving) &&
            follower.has_waited(kShortGrace));
  });
}

void judge_takeover(const Stage& stage, const DrillPlan& plan, const Fabric& fabric, PortRef master,
                    Report& report) {
  add_moments_of_takeover(stage, fabric, master, report.timeline.value());
  const std::string old = name_of(fabric, master);
  const bool taken_over = stage.outage() && stage.masters.front() != master;
  report.details.emplace_back("takeover_seconds",
                              seconds_or_null(taken_over ? stage.outage() : std::nullopt));
  report.details.emplace_back("new_master",
                              taken_over ? name_of(fabric, stage.masters.front()) : text::Json());
  if (taken_over) {
    report.headlines.push_back(fmt::format(
        "{} took over from {} in {}; the budget is {}", name_of(fabric, stage.masters.front()), old,
        format_duration(*stage.outage()), format_duration(plan.budget)));
  }
  if (stage.blind) {
    return add_doubt(report,
                     "this host's own port was down for a while, so the times prove nothing",
                     "drill from a host that the command leaves alone");
  }
  constexpr std::string_view kMendCommand =
      "give a command that stops the master, asks for no password, and exits with 0";
  if (stage.settled && !taken_over) {
    return add_doubt(
        report,
        fmt::format("the --fail-with command {}, and {} {}, so no standby was tried",
                    how_it_ended(stage), old,
                    stage.lost ? "was master again before any standby" : "stayed master"),
        kMendCommand);
  }
  if (stage.status != 0) {
    add_doubt(report, "the --fail-with command " + how_it_ended(stage), kMendCommand);
  }
  const Duration waited = stage.ended - stage.lost.value_or(stage.began);
  if (taken_over) {
    if (*stage.outage() > plan.budget) add_slow_takeover(stage, plan, fabric, report);
  } else if (waited > plan.budget && (stage.lost || stage.masters.size() > 1)) {
    report.add(
        rules::sm_no_takeover, places_of_masters(stage, fabric),
        fmt::format("after {}, {}", format_duration(waited), what_is_unsettled(stage, fabric)));
  } else {
    add_doubt(report, "the drill ended before a takeover was seen");
  }
}

void judge_hand_back(const Stage& stage, const Stage& takeover, const DrillPlan& plan,
                     const Fabric& fabric, PortRef master, Report& report) {
  const std::string old = name_of(fabric, master);
  const bool handed_back = takeover.lost && stage.served() && stage.masters.front() == master;
  Timeline& timeline = report.timeline.value();
  timeline.moments.push_back({"the restore command begins", on_timeline(takeover, stage.began)});
  if (takeover.lost && !takeover.handed_over) {
    timeline.moments.push_back(
        {old + " answers again",
         stage.returned ? std::optional(on_timeline(takeover, *stage.returned)) : std::nullopt});
  }
  if (handed_back) add_moments_of_service(stage, takeover, old, false, timeline);
  const auto whole = handed_back ? std::optional(*stage.served() - stage.began) : std::nullopt;
  const auto outage = handed_back && takeover.served() ? stage.outage() : std::nullopt;
  report.details.emplace_back("handback_seconds", seconds_or_null(whole));
  report.details.emplace_back("handback_outage_seconds", seconds_or_null(outage));
  if (whole) {
    report.headlines.push_back(fmt::format(
        "{} was master again {} after the restore command began{}", old, format_duration(*whole),
        outage ? fmt::format(", with {} between the two masters", format_duration(*outage)) : ""));
  } else if (takeover.lost && stage.is_back && stage.settled) {
    report.headlines.push_back(fmt::format("{} is back, and {} stays master", old,
                                           name_of(fabric, stage.masters.front())));
  }

  const std::string start_it = fmt::format("start the manager on {} by hand", old);
  if (stage.status != 0) {
    add_doubt(report, "the --restore-with command " + how_it_ended(stage),
              stage.is_back ? "" : start_it);
  } else if (!stage.is_back) {
    // The standby that the drill itself took away is a reminder, and not part of the verdict.
    report
        .add(rules::sm_no_standby, {place_of(fabric, master)},
             fmt::format("there was no hand-back: the --restore-with command exited with status 0, "
                         "but the manager on {} was not standing by after {}",
                         old, format_duration(stage.ended - stage.began)))
        .fix = start_it;
  }
  if (stage.blind && !takeover.blind) {
    add_doubt(report, "this host's own port was down for a while during the hand-back");
  } else if (stage.hung_on_simulator && !stage.blind) {
    add_doubt(
        report,
        fmt::format("{} is master again, but ports do not point at it: on ibsim, an OpenSM "
                    "that outranks the master can hang on taking its place, since the "
                    "simulator drops the reply to its trap",
                    old),
        "restart that manager; on ibsim, restore it with a lower priority than the standby's");
  } else if (outage > plan.budget && !stage.blind) {
    report.add(rules::sm_slow_takeover, {place_of(fabric, master)},
               fmt::format("the hand-back left no manager serving for {}, over the budget of {}",
                           format_duration(*outage), format_duration(plan.budget)));
  } else if (!stage.settled && takeover.served() && !stage.blind) {
    const std::string state = "at the end of the hand-back, " + what_is_unsettled(stage, fabric);
    if (stage.ended - stage.began < plan.patience) return add_doubt(report, state);
    report.add(rules::sm_no_takeover, places_of_masters(stage, fabric), state);
  }
}

}  // namespace ibwarden::sm
