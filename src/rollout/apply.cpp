#include "ibwarden/rollout/apply.hpp"

#include <algorithm>
#include <filesystem>

#include "ibwarden/os/clock.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/qos/drift_rules.hpp"
#include "ibwarden/rollout/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "managed_files.hpp"
#include "plan.hpp"
#include "previous.hpp"

namespace ibwarden::rollout {
namespace {

namespace drift = qos::drift;

// The fabric, against one set of files.
struct CheckedFabric {
  Snapshot snapshot;
  std::vector<drift::Difference> differences;
  Report report;
  bool holds = false;

  // How far the fabric is from the files, in ports.
  std::size_t distance() const {
    std::size_t ports = report.complete ? 0 : SIZE_MAX / 2;
    for (const drift::Difference& difference : differences) ports += difference.ports.size();
    return ports;
  }
  bool differs_in(drift::Difference::Kind kind) const {
    return std::ranges::count(differences, kind, &drift::Difference::kind) != 0;
  }
};

QueryPlan queries_of(const drift::Intent& intent) {
  return [&intent](const Snapshot& seen) {
    return drift::path_queries(intent, seen, drift::Breadth::rules);
  };
}

// A rule that one side lacks shows whether OpenSM has let go of it, so both sides' are asked about.
QueryPlan queries_of(const Plan& plan, drift::Breadth breadth) {
  return [&plan, breadth](const Snapshot& seen) {
    std::vector<PathQuery> queries = drift::path_queries(plan.new_intent, seen, breadth);
    std::ranges::copy(drift::path_queries(plan.old_intent, seen), std::back_inserter(queries));
    drop_repeats(queries);
    return queries;
  };
}

class Rollout {
 public:
  Rollout(const Plan& plan, const ApplyOptions& options, const Controls& controls, Report& report)
      : plan_(plan),
        options_(options),
        controls_(controls),
        report_(report),
        files_(plan.to_restore) {}

  void run(const std::string& folder) {
    const std::optional<std::string> unfinished = unfinished_rollout(folder);
    const bool has_new_files = plan_.to_install != plan_.to_restore;
    if (!has_new_files && !unfinished) {
      const CheckedFabric now = look(plan_.new_intent);
      if (now.holds) return succeed(now, "Nothing to do");
    }
    if (present_state(plan_.to_restore) != plan_.to_restore) {
      throw Error({plan_.to_restore.front().path}, "it changed while the fabric was being read",
                  "try again");
    }
    const std::string backup = has_new_files ? keep_old_files(folder) : folder;
    if (!unfinished) begin_rollout(folder, backup);
    // A rollback returns to what an unfinished rollout left, which is then still unfinished.
    const bool is_settled = carry_out(folder);
    if (is_settled && (!unfinished || report_.verdict == Verdict::pass)) end_rollout(folder);
  }

 private:
  std::string keep_old_files(const std::string& folder) {
    std::string backup = back_up(plan_.to_restore, folder);
    report_.headlines.push_back("The old files are in " + backup);
    report_.details.emplace_back("backup", backup);
    controls_.say("the old files are in " + backup);
    return backup;
  }

  // Returns whether OpenSM was seen to run on the files as they now are.
  bool carry_out(const std::string& folder) {
    std::string failure;
    try {
      failure = go_forward();
    } catch (const os::Interrupted&) {
      failure = "the rollout was interrupted";
    } catch (const Error& error) {
      if (!reloaded_ && present_state(plan_.to_restore) == plan_.to_restore) throw;
      failure = error.what();
    }
    if (failure.empty()) return true;
    const os::InterruptionDeferred until_rolled_back;
    controls_.say(failure + "; rolling back");
    const bool is_back = roll_back(failure);
    report_edits(folder);
    return is_back && last_reload_worked_;
  }

  void report_edits(const std::string& folder) {
    if (files_.edited().empty()) return;
    attempt([&] {
      Places where;
      for (const FileState& file : files_.edited()) where.emplace_back(FilePlace{file.path});
      report_.add(rules::qos_edited_meanwhile, std::move(where),
                  "someone changed these during the rollout; their versions are in " +
                      back_up(files_.edited(), folder));
      return true;
    });
  }

  // Returns why it failed, or nothing.
  std::string go_forward() {
    files_.install(plan_.to_install);
    controls_.say("the new files are in place; reloading OpenSM");
    reloaded_ = true;
    const std::optional<int> status = controls_.reload();
    if (!status) {
      return "the reload command had not ended after " + text::format_duration(options_.patience);
    }
    if (status != 0) return fmt::format("the reload command failed, with exit status {}", *status);
    const CheckedFabric last = settle(plan_.new_intent, plan_.before.fabric, nullptr);
    if (last.holds) {
      succeed(last, "Applied");
      return "";
    }
    for (Finding finding : last.report.findings) {
      if (finding.severity == Severity::info) continue;
      finding.message = "before the rollback: " + finding.message;
      finding.fix.clear();
      report_.findings.push_back(std::move(finding));
    }
    return fmt::format("the check did not pass, and came no nearer for {}",
                       text::format_duration(options_.patience));
  }

  void succeed(const CheckedFabric& last, const std::string& outcome) {
    std::erase_if(report_.findings, [](const Finding& finding) {
      return finding.rule == rules::qos_restart_needed.name ||
             finding.rule == rules::qos_links_bounce.name;
    });
    report_.findings.insert(report_.findings.end(), last.report.findings.begin(),
                            last.report.findings.end());
    report_.summary = last.report.summary;
    report_.not_checked = last.report.not_checked;
    report_.headlines.push_back(outcome + ": the ports and the SA agree with the policy");
    report_.details.emplace_back("rolled_back", false);
    report_.verdict = Verdict::pass;
  }

  CheckedFabric look(const drift::Intent& intent, const Snapshot* or_as = nullptr) const {
    CheckedFabric seen{controls_.read(queries_of(plan_, options_.breadth))};
    drift::Result result = drift::compare(intent, seen.snapshot);
    seen.differences = std::move(result.differences);
    seen.report = std::move(result.report);
    const bool is_as_before =
        or_as != nullptr && drifts_only_as_before(seen.differences, *or_as, seen.snapshot);
    seen.holds = seen.report.complete && (seen.differences.empty() || is_as_before);
    return seen;
  }

  // Waits until two readings in a row agree with the files, or are as `or_as` was. One reading
  // could be of a sweep that is still under way.
  CheckedFabric settle(const drift::Intent& intent, const Fabric& at_reload,
                       const Snapshot* or_as) const {
    bool second_sweep_due = !ports_changing_lanes(intent.config.options, at_reload).empty();
    auto deadline = os::Clock::now() + options_.patience;
    std::size_t nearest = SIZE_MAX;
    for (bool held = false;;) {
      os::sleep_for(options_.pause);
      CheckedFabric seen;
      try {
        seen = look(intent, or_as);
      } catch (const Error&) {
        // The local port may be bouncing.
        if (os::Clock::now() > deadline) throw;
        held = false;
        continue;
      }
      if (std::exchange(held, seen.holds) && seen.holds) return seen;
      if (seen.holds) continue;
      // OpenSM folds the tables for the lanes that a port has, before it changes them.
      if (second_sweep_due && seen.report.complete &&
          !seen.differs_in(drift::Difference::Kind::port_setting)) {
        second_sweep_due = false;
        controls_.say("the lanes have changed; reloading OpenSM again, to refit the tables");
        controls_.reload();
        nearest = SIZE_MAX;
      }
      if (seen.distance() < nearest) deadline = os::Clock::now() + options_.patience;
      nearest = std::min(nearest, seen.distance());
      if (os::Clock::now() > deadline) return seen;
    }
  }

  // A reload that fails may have had no effect the first time either, so the reading decides.
  CheckedFabric reload_and_settle(qos::opensm::Files files, const Fabric& at_reload) {
    files.options.bytes = files_.options();
    last_reload_worked_ = controls_.reload() == 0;
    return settle(drift::intent_of(qos::opensm::parse_config(files)), at_reload, &plan_.before);
  }

  // With QoS off OpenSM writes no tables, so the old ones go back first, with QoS on.
  bool restore_tables(Snapshot& latest) {
    latest = controls_.read(queries_of(plan_.old_intent));
    if (plan_.old_intent.config.options.qos.value) return true;
    if (latest.complete() && ports_with_other_tables(plan_.before, latest).empty()) return true;
    const qos::opensm::Files files = files_with_previous_tables(plan_);
    files_.install(
        {{files.options.name, files.options.bytes}, {files.policy->name, files.policy->bytes}});
    CheckedFabric seen = reload_and_settle(files, latest.fabric);
    latest = std::move(seen.snapshot);
    return seen.holds;
  }

  // Runs a step of the rollback. Returns whether it worked, and reports why not.
  bool attempt(const std::function<bool()>& step) {
    try {
      return step();
    } catch (const Error& error) {
      report_.add(rules::qos_rollback_failed, {}, error.what());
    } catch (const os::Interrupted&) {
      report_.add(rules::qos_rollback_failed, {}, "the rollback was interrupted");
    }
    return false;
  }

  bool roll_back(const std::string& failure) {
    const PreviousSettings previous = previous_settings(plan_);
    qos::opensm::Files files = plan_.old_files;
    files.options.bytes = previous.options;
    FileSet restored = plan_.to_restore;
    restored.front().bytes = previous.options;
    CheckedFabric last{plan_.before};
    const bool tables_back = attempt([&] { return restore_tables(last.snapshot); });
    const bool settings_back = attempt([&] {
      files_.install(restored);
      last = reload_and_settle(files, last.snapshot.fabric);
      return last.holds;
    });
    std::erase_if(report_.findings, [](const Finding& finding) {
      return finding.rule == rules::qos_standby_files.name;
    });
    report_.verdict = Verdict::fail;
    report_.details.emplace_back("rolled_back", tables_back && settings_back);
    for (const Finding& finding : last.report.findings) {
      if (finding.rule == rules::qos_lifetime_stuck.name) report_.findings.push_back(finding);
    }
    if (tables_back && settings_back) {
      report_rollback(failure, last.snapshot, previous);
      return true;
    }
    Places where;
    for (const Finding& finding : last.report.findings) {
      if (finding.severity != Severity::error) continue;
      where.insert(where.end(), finding.where.begin(), finding.where.end());
    }
    report_.add(rules::qos_rollback_failed, std::move(where),
                failure + ", and the fabric was not seen to return to the previous settings");
    return false;
  }

  void report_rollback(const std::string& failure, const Snapshot& after,
                       const PreviousSettings& previous) {
    std::string message = failure + "; the previous settings were written and read back";
    Places where;
    for (const PortRef port : ports_with_other_tables(plan_.before, after)) {
      where.emplace_back(place_of(after.fabric, port));
    }
    if (!where.empty()) {
      message += fmt::format(
          ", though {} held tables that OpenSM had not written, and now hold those of their kind, "
          "folded to their lanes",
          text::counted(where.size(), "port"));
    }
    if (!previous.keys_left.empty()) {
      message +=
          "; OpenSM keeps the new " + text::listed(previous.keys_left) + " until it restarts";
    }
    report_.add(rules::qos_rolled_back, std::move(where), std::move(message));
  }

  const Plan& plan_;
  const ApplyOptions& options_;
  const Controls& controls_;
  Report& report_;
  ManagedFiles files_;
  bool reloaded_ = false;
  bool last_reload_worked_ = false;  // of the rollback
};

}  // namespace

Report apply(const qos::Policy& policy, const ApplyOptions& options, const Controls& controls) {
  const qos::opensm::Files site = qos::opensm::read_files(options.opensm_conf);
  const std::string folder = std::filesystem::absolute(options.opensm_conf).parent_path();
  const os::Descriptor lock = options.confirmed ? lock_folder(folder) : os::Descriptor();
  const drift::Intent old = drift::intent_of(qos::opensm::parse_config(site));
  Plan plan = make_plan(policy, site, controls.read(queries_of(old)));
  // A rollback is judged against what the SA answered before, to the new rules' queries too.
  if (options.confirmed && plan.before.complete())
    plan.before = controls.read(queries_of(plan, options.breadth));
  Report report = describe(plan);
  report.verdict = Verdict::inconclusive;
  if (const auto backup = unfinished_rollout(folder)) {
    report.headlines.push_back(
        "An earlier rollout was left unfinished, so OpenSM must be reloaded; the files from before "
        "it are in " +
        *backup);
  }
  if (!report.complete) {
    report.headlines.emplace_back(
        "Nothing was changed: part of the fabric does not answer, so no check could pass");
  } else if (!options.confirmed) {
    report.headlines.emplace_back(
        "Nothing was changed: this is the plan, and --yes carries it out");
  } else {
    for (const Finding& finding : report.findings) controls.say(finding.message);
    Rollout(plan, options, controls, report).run(folder);
  }
  return report;
}

}  // namespace ibwarden::rollout
