#include "steps/master_step.hpp"

#include "ibwarden/os/signals.hpp"
#include "ibwarden/qos/drift_rules.hpp"
#include "ibwarden/qos/opensm/running.hpp"
#include "ibwarden/rollout/rules.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::rollout {
namespace {

using Kind = qos::drift::Difference::Kind;

// The files of an interim state, with the partitions and environments of `rest`.
FileSet file_set_of(const qos::opensm::Files& files, FileSet rest) {
  rest[0] = {files.options.name, files.options.bytes};
  rest[1] = {files.policy->name, files.policy->bytes};
  return rest;
}

}  // namespace

MasterStep::MasterStep(const Plan& plan, const Controls& controls, Reloader& reloader,
                       const Prover& prover, ManagedFiles& files, Report& report)
    : plan_(plan),
      change_(plan.master()),
      controls_(controls),
      reloader_(reloader),
      prover_(prover),
      files_(files),
      report_(report),
      last_{plan.before} {
  if (change_.manager.seen) master_ = change_.manager.seen->guid;
}

MasterStep::Outcome MasterStep::run() {
  std::string failure;
  try {
    failure = go_forward();
  } catch (const os::Interrupted&) {
    failure = "the rollout was interrupted";
  } catch (const ManagerGone& gone) {
    failure = gone.problems().front().cause;
  } catch (const Error& error) {
    if (!reloaded_ && change_.manager.host.read(change_.to_restore) == change_.to_restore) throw;
    failure = error.what();
  }
  if (failure.empty()) return {std::move(last_)};
  const os::InterruptionDeferred until_rolled_back;
  controls_.say(failure + "; rolling back");
  const bool is_back = undo(failure);
  return {.is_settled = is_back && last_reload_worked_};
}

std::string MasterStep::go_forward() {
  if (plan_.interim) {
    controls_.say("writing the earlier tables, before QoS goes off");
    const auto intent = intent_as_then(*plan_.interim, {});
    if (std::string failure = load(file_set_of(*plan_.interim, change_.to_install), intent);
        !failure.empty()) {
      return failure;
    }
  }
  return load(change_.to_install, change_.new_intent);
}

std::string MasterStep::load(const FileSet& files, const qos::drift::Intent& intent) {
  files_.install(plan_.with_first_priority(change_, files));
  controls_.say("the new files are in place; reloading OpenSM");
  reloaded_ = true;
  if (std::string failure = reloader_.reload(change_.manager); !failure.empty()) return failure;
  last_ = prover_.settle({intent, master_}, last_.snapshot.fabric);
  if (last_.holds) return "";
  for (Finding finding : last_.report.findings) {
    if (finding.severity == Severity::info) continue;
    finding.message = "before the rollback: " + finding.message;
    finding.fix.clear();
    report_.findings.push_back(std::move(finding));
  }
  const bool had_no_effect =
      last_.report.complete && last_.snapshot.qos == plan_.before.qos &&
      (last_.differs_in(Kind::sl_to_vl) || last_.differs_in(Kind::arbitration));
  if (!had_no_effect) {
    return "the check did not pass, and made no progress within --patience" +
           (last_.master_lags.empty() ? "" : ": " + last_.master_lags);
  }
  const std::string restart = restart_command(change_.manager, controls_.in_lab);
  return fmt::format(
      "the check did not pass, and no table changed within --patience: if OpenSM started before {} "
      "existed, it needs a restart{}",
      change_.manager.opensm_conf, restart.empty() ? "" : " (" + restart + ")");
}

// If the reload fails, it may also have failed when the new files were loaded. So the fabric is
// read in any case, and that decides.
void MasterStep::reload_and_settle(qos::opensm::Files files) {
  files.options.bytes = files_.options();
  last_.holds = last_reload_worked_ = false;
  last_reload_worked_ = reloader_.reload(change_.manager).empty();
  const auto intent = intent_as_then(std::move(files), change_.running.settings);
  last_ = prover_.settle({intent, master_, &plan_.before}, last_.snapshot.fabric);
}

// With QoS off OpenSM writes no tables, so the old ones go back first, with QoS on.
bool MasterStep::restore_tables(const qos::opensm::Files& old) {
  if (change_.old_intent.config.options.qos.value) return true;
  const Snapshot& latest = last_.snapshot;
  if (latest.complete() && ports_with_other_tables(plan_.before, latest).empty()) return true;
  const auto files = files_that_write(old, change_.running.tables, change_.to_install[1].path);
  files_.install(file_set_of(files, change_.to_restore));
  reload_and_settle(files);
  return last_.holds;
}

// Runs a step of the undoing. Returns whether it worked, and reports why not.
bool MasterStep::attempt(const std::function<bool()>& step) {
  try {
    return step();
  } catch (const ManagerGone&) {
    return false;  // which has its own finding
  } catch (const Error& error) {
    report_.add(rules::qos_rollback_failed, {}, error.what());
  } catch (const os::Interrupted&) {
    report_.add(rules::qos_rollback_failed, {}, "the rollback was interrupted");
  }
  return false;
}

bool MasterStep::undo(const std::string& failure) {
  const bool was_read = attempt([&] {
    last_ = {controls_.read([](const Snapshot&) { return std::vector<PathQuery>(); })};
    return true;
  });
  const PreviousSettings previous =
      previous_settings(change_.old_files, change_.new_files.options.bytes,
                        change_.running.settings, qos::opensm::values_in_force(last_.snapshot));
  qos::opensm::Files old = change_.old_files;
  old.options.bytes = previous.options;
  FileSet restored = change_.to_restore;
  restored.front().bytes = previous.options;
  const bool tables_back = was_read && attempt([&] { return restore_tables(old); });
  const bool settings_back = attempt([&] {
    files_.install(restored);
    reload_and_settle(old);
    if (last_.holds && !change_.to_restore.front().bytes) files_.install(change_.to_restore);
    return last_.holds;
  });
  const std::vector<PortRef> other_lanes = ports_with_other_lanes(plan_.before, last_.snapshot);
  const bool is_back = tables_back && settings_back && other_lanes.empty();
  report_.verdict = Verdict::fail;
  report_.details.emplace_back("rolled_back", is_back);
  Places where;
  for (const PortRef port : other_lanes) {
    where.emplace_back(place_of(last_.snapshot.fabric, port, "another number of lanes"));
  }
  for (const Finding& finding : last_.report.findings) {
    if (finding.rule == rules::qos_lifetime_stuck.name) report_.findings.push_back(finding);
    if (finding.severity != Severity::error) continue;
    where.insert(where.end(), finding.where.begin(), finding.where.end());
  }
  const bool has_old_files = files_.options() == previous.options;
  if (is_back) {
    report_undone(failure, previous);
  } else {
    report_.add(
        rules::qos_rollback_failed, std::move(where),
        fmt::format(
            "{}; {}it could not be confirmed that the fabric has returned to the previous settings",
            failure, has_old_files ? "the old files are back, but " : ""));
  }
  return is_back;
}

void MasterStep::report_undone(const std::string& failure, const PreviousSettings& previous) {
  std::string message = failure + "; the previous settings were written and read back";
  Places where;
  for (const PortRef port : ports_with_other_tables(plan_.before, last_.snapshot)) {
    where.emplace_back(place_of(last_.snapshot.fabric, port));
  }
  if (!where.empty()) {
    message += fmt::format(
        "; but {} had tables that OpenSM had not written, and now have OpenSM's tables for their "
        "type of port, folded to their number of lanes",
        text::counted(where.size(), "port"));
  }
  if (!previous.keys_left.empty()) {
    message += "; OpenSM keeps the new value of " + text::listed(previous.keys_left) +
               " until it restarts";
  }
  report_.add(rules::qos_rolled_back, std::move(where), std::move(message));
}

}  // namespace ibwarden::rollout
