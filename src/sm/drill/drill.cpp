#include "ibwarden/sm/drill.hpp"

#include <algorithm>
#include <thread>

#include "baseline.hpp"
#include "hand_back.hpp"
#include "ibwarden/audit/manager_rules.hpp"
#include "ibwarden/audit/managers.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/os/clock.hpp"
#include "ibwarden/os/kept_signals.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/sm/rules.hpp"
#include "ibwarden/sm/status.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "status/checks.hpp"
#include "takeover.hpp"

namespace ibwarden::sm {
namespace {

using namespace std::chrono_literals;

bool has_finding(const Report& report, const Rule& rule, Severity severity = Severity::error) {
  return std::ranges::any_of(report.findings, [&](const Finding& finding) {
    return finding.rule == rule.name && finding.severity == severity;
  });
}

Verdict verdict_of(const Report& report) {
  bool doubtful = !report.complete;
  for (const Finding& finding : report.findings) {
    if (finding.severity != Severity::error) continue;
    const bool is_doubt = finding.rule == rules::sm_drill_inconclusive.name ||
                          finding.rule == rules::scan_incomplete.name;
    if (!is_doubt) return Verdict::fail;
    doubtful = true;
  }
  return doubtful ? Verdict::inconclusive : Verdict::pass;
}

class Drill {
 public:
  Drill(const sweep::Connection& connection, const DrillPlan& plan)
      : connection_(connection),
        plan_(plan),
        baseline_(connection, plan),
        before_(baseline_.snapshot()),
        report_(status(before_, sweep::read_liveness(connection, before_, 12s), plan.files)) {
    report_.title = "Failover drill";
    if (plan.policy) report_.policy = {plan.policy->file, plan.policy->text};
    report_.details.emplace_back("budget_seconds", FractionalSeconds(plan.budget).count());
  }

  DrillOutcome perform() {
    if (is_refused() || is_only_planned() || !is_steady()) {
      report_.details.emplace_back("takeover_seconds", nullptr);
      report_.verdict = Verdict::inconclusive;
      return {std::move(report_), before_};
    }
    const os::SignalsKeptCaught so_that_the_master_is_restored;
    report_.headlines.resize(std::min<std::size_t>(report_.headlines.size(), 2));
    report_.tables.at(0).title = "Before the drill";
    report_.timeline = Timeline{.title = "Timeline", .budget = plan_.budget};
    guarded([&] { take_over(); });
    if (plan_.restore) hand_back();
    if (plan_.traffic) judge_traffic();
    if (!plan_.restore && takeover_.lost && !takeover_.handed_over) remind_of_lost_manager();
    report_.verdict = verdict_of(report_);
    return {std::move(report_), before_};
  }

 private:
  enum class After : std::uint8_t { takeover, hand_back };

  // A reason not to stop the master that not even --force overrides, if there is one.
  std::optional<std::string> danger() const {
    const std::size_t masters = audit::managers_in(before_, ManagerState::master).size();
    if (masters != 1) return masters == 0 ? "no master was found" : "there are several masters";
    if (audit::managers_in(before_, ManagerState::standby).empty()) {
      return "there is no standby, so stopping the master would leave the fabric without a manager";
    }
    if (has_finding(report_, rules::sm_sa_silent)) return "the master's SA does not answer";
    return std::nullopt;
  }

  // The chief reason for the errors that --force overrides.
  std::string objection(bool drifts) const {
    if (!before_.complete()) return "part of the fabric was not seen";
    if (drifts) return "the fabric does not match the policy";
    if (has_finding(report_, rules::sm_stalled)) return "a manager has stalled";
    return "the managers' files would disturb the fabric";
  }

  bool is_refused() {
    if (const auto why = danger()) return refuse(*why, "");
    master_ = sole_master(before_).value().port;
    std::vector<Finding> drift = baseline_.drift_from_policy(before_);
    for (Finding& finding : drift) {
      finding.severity = Severity::error;
      finding.message.insert(0, "before the drill: ");
      report_.findings.push_back(finding);
    }
    const bool any_error =
        std::ranges::count(report_.findings, Severity::error, &Finding::severity) != 0;
    if (any_error && !plan_.forced) return refuse(objection(!drift.empty()), ", or give --force");
    // What --force overrode does not decide the verdict; what then happens does.
    for (Finding& finding : report_.findings) {
      if (finding.rule != rules::scan_incomplete.name) {
        finding.severity = std::min(finding.severity, Severity::warning);
      }
    }
    return false;
  }

  bool refuse(const std::string& why, std::string_view or_else) {
    report_.add(rules::sm_drill_refused, {}, "nothing was done, because " + why).fix += or_else;
    return true;
  }

  bool is_only_planned() {
    if (plan_.confirmed) return false;
    Table steps{"The plan; nothing was done, add --yes to carry it out", {"step", "what"}};
    const auto add = [&](std::string what) {
      steps.rows.push_back({std::to_string(steps.rows.size() + 1), std::move(what)});
    };
    if (plan_.traffic) add("start " + plan_.traffic->description);
    add(fmt::format("stop the master on {} with: {}", name_of(before_.fabric, master_),
                    plan_.fail.text));
    add(fmt::format("time the takeover against a budget of {}; new connections fail until it ends",
                    text::format_duration(plan_.budget)));
    add("compare " + baseline_.extent());
    add(plan_.restore ? "time the hand-back and compare again, after restoring the master with: " +
                            plan_.restore->text
                      : "leave the old master stopped, since there is no --restore-with");
    report_.tables.push_back(std::move(steps));
    return true;
  }

  // Reading a large fabric takes a while, so the managers are seen once more, just before.
  bool is_steady() {
    if (plan_.traffic) {
      plan_.log("starting " + plan_.traffic->description);
      plan_.traffic->start(before_.fabric);
    }
    sweep::ManagerPoller& poller = poller_.emplace(connection_, before_, baseline_.masters_host());
    const std::vector<Manager> standbys = audit::managers_in(before_, ManagerState::standby);
    const Instant start = connection_.now();
    const auto answers_as = [&](PortRef port, ManagerState state) {
      const sweep::PolledManager& seen = poller.polled(port);
      return seen.asked >= start && seen.misses == 0 && seen.is(state);
    };
    const auto is_ready = [&] {
      return poller.is_settled() && answers_as(master_, ManagerState::master) &&
             std::ranges::any_of(standbys, [&](const Manager& standby) {
               return answers_as(standby.port, ManagerState::standby);
             });
    };
    poller.watch_until([&] { return is_ready() || connection_.now() > start + 10s; });
    return is_ready() ||
           !refuse("the master or the standby stopped answering just before the drill", "");
  }

  // Whatever goes wrong becomes a finding, so that what follows still runs.
  void guarded(const std::function<void()>& work) {
    try {
      work();
    } catch (const os::Interrupted&) {
      if (!std::exchange(interrupted_, true)) {
        report_.add(rules::sm_drill_inconclusive, {}, "the drill was interrupted");
      }
    } catch (const std::exception& error) {
      report_.add(rules::sm_drill_inconclusive, {},
                  fmt::format("the drill could not go on: {}", error.what()));
    }
  }

  void start(const Action& action) {
    CommandRun run{.command = action.text, .started_at = os::timestamp()};
    action.start();
    report_.commands.push_back(std::move(run));
  }

  void take_over() {
    plan_.log("stopping the master with: " + plan_.fail.text);
    takeover_.began = takeover_.ended = connection_.now();
    guarded([&] {
      os::throw_if_interrupted();
      start(plan_.fail);
      follow_takeover(plan_, poller_.value(), master_, takeover_);
    });
    if (!takeover_.status) plan_.fail.stop();
    if (!report_.commands.empty()) report_.commands.back().status = takeover_.status;
    judge_takeover(takeover_, plan_, before_.fabric, master_, report_);
    if (!takeover_.blind) warn_of_lost_standbys();
    if (!compare_after(takeover_, After::takeover)) {
      report_.not_checked.push_back(
          {"whether the fabric changed", "the drill did not get that far"});
    }
  }

  void warn_of_lost_standbys() {
    const std::vector<PortRef> gone = poller_.value().gone();
    for (const Manager& standby : audit::managers_in(before_, ManagerState::standby)) {
      const bool went_with_master =
          takeover_.lost && baseline_.masters_host().contains(standby.port.node);
      if (went_with_master || std::ranges::count(gone, standby.port) == 0) continue;
      const std::string name = name_of(before_.fabric, standby.port);
      report_
          .add(rules::sm_no_standby, {place_of(before_.fabric, standby.port)},
               fmt::format(
                   "the standby on {} stopped answering; did the command stop the wrong manager?",
                   name))
          .fix = fmt::format(
          "start the manager on {} again, and make sure that --fail-with stops only the manager on "
          "{}",
          name, name_of(before_.fabric, master_));
    }
  }

  void hand_back() {
    const Action& restore = plan_.restore.value();
    plan_.log("restoring the master with: " + restore.text);
    const os::InterruptionDeferred earlier_interruption;
    HandBack seen{{connection_.now(), connection_.now()}};
    Stage& stage = seen.stage;
    bool started = false;
    guarded([&] {
      start(restore);
      started = true;
      const Duration grace = interrupted_ ? 3s : std::clamp<Duration>(plan_.budget, 10s, 30s);
      follow_hand_back(plan_, poller_.value(), master_, grace, before_.origin.simulated, seen);
    });
    // Another Ctrl-C ends the watching, but the command still gets its time.
    for (const auto end = os::Clock::now() + (stage.began + plan_.patience - connection_.now());
         started && !(stage.status = restore.status()) && os::Clock::now() < end;) {
      std::this_thread::sleep_for(20ms);
    }
    if (started) report_.commands.back().status = stage.status;
    judge_hand_back(seen, takeover_, plan_, before_.fabric, master_, report_);
    compare_after(stage, After::hand_back);
  }

  bool compare_after(const Stage& stage, After which) {
    const auto served = stage.served();
    if (!served || interrupted_) return false;
    plan_.log("reading the fabric again");
    bool compared = false;
    guarded([&] {
      auto [found, after, rejoined] =
          baseline_.compare(stage.masters.front(), *served + plan_.budget);
      if (rejoined) {
        report_.timeline.value().moments.push_back(
            {"multicast members have rejoined", on_timeline(takeover_, *rejoined), "by then"});
      }
      if (found.findings.empty() && found.complete) {
        report_.headlines.push_back(which == After::takeover ? "Unchanged: " + baseline_.extent()
                                                             : "Unchanged after the hand-back too");
      }
      for (Finding& finding : found.findings) {
        if (which == After::hand_back) finding.message.insert(0, "after the hand-back: ");
        report_.findings.push_back(std::move(finding));
      }
      for (NotChecked& entry : found.not_checked) {
        if (std::ranges::count(report_.not_checked, entry) == 0)
          report_.not_checked.push_back(entry);
      }
      report_.complete = report_.complete && found.complete;
      standbys_left_ = audit::managers_in(after, ManagerState::standby).size();
      compared = true;
    });
    return compared;
  }

  void judge_traffic() {
    const os::InterruptionDeferred earlier_interruption;
    guarded([&] {
      const TrafficProbe& probe = plan_.traffic.value();
      const FlowOutcome flow = probe.stop();
      const std::string stall = text::format_duration(flow.longest_stall);
      report_.headlines.push_back(fmt::format("The longest stall of {} was {}, in {}",
                                              probe.description, stall,
                                              text::counted(flow.messages, "message")));
      report_.details.emplace_back("longest_stall_seconds",
                                   FractionalSeconds(flow.longest_stall).count());
      report_.details.emplace_back("flow_messages", flow.messages);
      if (!flow.elsewhere.empty()) {
        report_.not_checked.push_back({"traffic on this subnet", flow.elsewhere});
      }
      if (!flow.failure.empty()) {
        report_.add(rules::sm_flow_stalled, {}, "the connection broke: " + flow.failure);
      } else if (flow.longest_stall > std::min<Duration>(plan_.budget, 1s)) {
        report_.add(rules::sm_flow_stalled, {}, "the connection stalled for " + stall).severity =
            flow.longest_stall > plan_.budget ? Severity::error : Severity::warning;
      }
    });
  }

  void remind_of_lost_manager() {
    if (std::ranges::count(takeover_.masters, master_) != 0) return;
    const std::string old = name_of(before_.fabric, master_);
    if (standbys_left_ != 0)
      return report_.headlines.push_back("The manager on " + old + " is still stopped");
    Finding& finding = report_.add(
        rules::sm_no_standby, {place_of(before_.fabric, master_)},
        fmt::format("the drill stopped the manager on {}, and it is still stopped", old));
    finding.severity = Severity::info;
    finding.fix = "start it again, so that there is a standby; --restore-with does that";
  }

  const sweep::Connection& connection_;
  const DrillPlan& plan_;
  Baseline baseline_;
  const Snapshot& before_;
  Report report_;
  PortRef master_;
  std::optional<sweep::ManagerPoller> poller_;
  Stage takeover_;
  std::size_t standbys_left_ = 0;
  bool interrupted_ = false;
};

}  // namespace

DrillOutcome drill(const sweep::Connection& connection, const DrillPlan& plan) {
  return Drill(connection, plan).perform();
}

}  // namespace ibwarden::sm
