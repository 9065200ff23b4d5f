#include "takeover.hpp"

#include <algorithm>

#include "ibwarden/sm/rules.hpp"
#include "ibwarden/text/units.hpp"
#include "status/checks.hpp"

namespace ibwarden::sm {
namespace {

using text::format_duration;

void add_moments_of_takeover(const Stage& stage, const Fabric& fabric, PortRef master,
                             Timeline& timeline) {
  if (!stage.lost) return timeline.moments.push_back({"the master is lost", std::nullopt});
  timeline.moments.push_back(
      {stage.handed_over ? "the master hands over" : "the master is lost", FractionalSeconds(0),
       fmt::format("{} last answered as master {:.2f} s after the command began",
                   name_of(fabric, master), FractionalSeconds(*stage.lost - stage.began).count())});
  const std::string who = stage.readiness ? name_of(fabric, stage.readiness->master) : "a standby";
  if (stage.discovering) {
    timeline.moments.push_back({who + " is discovering", on_timeline(stage, *stage.discovering)});
  } else if (stage.readiness && !stage.handed_over) {
    timeline.moments.push_back({who + " is discovering", on_timeline(stage, stage.readiness->since),
                                "at some earlier time; this state was too brief to be timed"});
  }
  add_moments_of_readiness(stage, stage, who, true, timeline);
}

void add_slow_takeover(const Stage& stage, const DrillPlan& plan, const Fabric& fabric,
                       Report& report) {
  const sweep::Readiness& readiness = stage.readiness.value();
  const Duration noticing = stage.discovering.value_or(readiness.since) - stage.lost.value();
  const Duration sweeping = stage.outage().value() - noticing;
  Finding& finding = report.add(
      rules::sm_slow_takeover, {place_of(fabric, readiness.master)},
      fmt::format(
          "the takeover took {}, over the budget of {}: {} to notice the loss, and {} to sweep",
          format_duration(*stage.outage()), format_duration(plan.budget), format_duration(noticing),
          format_duration(sweeping)));
  if (sweeping >= plan.budget) {
    finding.fix =
        "the sweep alone exceeds the budget, so faster polling will not help: raise the budget, or "
        "try a higher max_wire_smps and use_optimized_slvl";
  }
}

}  // namespace

void follow_takeover(const DrillPlan& plan, sweep::ManagerPoller& poller, PortRef master,
                     Stage& stage) {
  StageRecorder recorder(plan.fail, poller, stage);
  bool told = false;
  poller.watch_until([&] {
    recorder.update();
    if (stage.lost && !std::exchange(told, true)) {
      plan.log("the master is lost; waiting for a standby");
    }
    if (stage.ended >= stage.lost.value_or(stage.began) + plan.patience) return true;
    if (!stage.settled) return false;
    if (stage.masters.front() != master) return stage.status.has_value();
    // Some commands, such as a reboot, end before they take effect.
    return recorder.has_waited(stage.status == 0 ? std::max<Duration>(plan.budget, kShortGrace)
                                                 : kShortGrace);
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
    return add_doubt(
        report, "this host's own port was down for a while, so the measured times are not valid",
        "run the drill on a host that --fail-with does not affect");
  }
  constexpr std::string_view kMendCommand =
      "give a command that stops the master, asks for no password, and exits with 0";
  if (stage.settled && !taken_over) {
    return add_doubt(
        report,
        fmt::format("the --fail-with command {}, and {} {}, so no standby was tested",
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

}  // namespace ibwarden::sm
