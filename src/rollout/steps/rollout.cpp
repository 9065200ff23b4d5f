#include "steps/rollout.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <ranges>

#include "ibwarden/os/files.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/qos/rules.hpp"
#include "ibwarden/rollout/rules.hpp"
#include "ibwarden/tenants/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "steps/master_step.hpp"

namespace ibwarden::rollout {
namespace {

// What a manager is known to have.
enum class Holding : std::uint8_t { old_files, unknown, unread_files, old_priority, new_files };

struct HoldingWords {
  const char* name;
  const char* words;
};

constexpr std::array<HoldingWords, 5> kHoldings = {{
    {"old", "the old files"},
    {"unknown", "either the old files or the new"},
    {"not-reloaded", "the new files, but may not have read them"},
    {"old-priority", "the new files, but not yet its new priority"},
    {"new", "the new files"},
}};

// How far the rollout has got with one manager.
struct Progress {
  const Change& change;
  ManagedFiles files{change.manager.host, change.to_restore};
  Holding holding = Holding::old_files;
  std::optional<Backup> backup;
};

class Rollout {
 public:
  Rollout(const Plan& plan, const RolloutOptions& options, const Controls& controls, Report& report)
      : plan_(plan),
        options_(options),
        controls_(controls),
        report_(report),
        reloader_(options, controls, report),
        prover_(plan, options, controls, reloader_) {
    for (const Change& change : plan.changes) managers_.push_back({change});
  }

  std::optional<Snapshot> run() {
    std::optional<CheckedFabric> proof;
    if (!plan_.master().is_due() && !plan_.interim) {
      proof = prover_.look({plan_.master().new_intent, port_of(plan_.master())});
      if (!proof->holds) proof.reset();
    }
    if (proof && std::ranges::none_of(plan_.changes, &Change::is_due)) {
      return succeed(std::move(*proof), "Nothing to do");
    }
    const bool is_proved = change_master(proof) && change_standbys(*proof);
    report_edits();
    if (!is_proved) return std::nullopt;
    return succeed(std::move(*proof),
                   plan_.kind == Backup::Kind::apply ? "Applied" : "Rolled back");
  }

 private:
  Progress& master() { return managers_.front(); }

  static std::optional<Guid> port_of(const Change& change) {
    return change.manager.seen ? std::optional(change.manager.seen->guid) : std::nullopt;
  }

  // If `proof` shows that it holds its new files already, it is left alone.
  bool change_master(std::optional<CheckedFabric>& proof) {
    MasterStep::Outcome outcome{std::move(proof)};
    try {
      prepare();
      if (!outcome.proof) {
        outcome = MasterStep(plan_, controls_, reloader_, prover_, master().files, report_).run();
      }
    } catch (...) {
      const os::InterruptionDeferred until_tidy;
      forget_attempt();
      throw;
    }
    proof = std::move(outcome.proof);
    if (proof) {
      master().holding = after_first_files(master().change);
      return true;
    }
    const os::InterruptionDeferred until_tidy;
    std::erase_if(report_.findings, [](const Finding& finding) {
      return finding.rule == rules::qos_standby_files.name;
    });
    if (outcome.is_settled) forget_attempt();
    return false;
  }

  // Nothing that OpenSM reads changes here.
  void prepare() {
    for (const Change& change : plan_.changes) {
      refuse_if_edited(change);
      change.manager.host.stage(change.to_install);
    }
    if (std::ranges::any_of(plan_.changes, &Change::has_new_files) || plan_.interim) back_up();
    note_start(master());
  }

  // A run may finish an earlier one's work, or bring the master's policy to the standbys. The state
  // before both is then the one that counts.
  std::string rollout_to_continue() const {
    const Change& own = plan_.master();
    std::vector<Backup> earlier = backups_of(own.manager).all;
    std::erase_if(earlier, [](const Backup& one) { return one.kind == Backup::Kind::undone; });
    if (earlier.empty() || earlier.back().kind != plan_.kind) return "";
    const bool resumes = own.unfinished && own.unfinished->backup == earlier.back().folder;
    const bool catches_up =
        !own.changes_qos() && std::ranges::any_of(plan_.changes, &Change::changes_qos);
    return resumes || catches_up ? earlier.back().rollout : "";
  }

  void back_up() {
    Backup backup{.taken_at = os::timestamp(), .kind = plan_.kind, .policy = plan_.policy};
    for (const Change& change : plan_.changes) backup.managers.push_back(change.manager.name);
    backup.rollout = rollout_to_continue();
    for (Progress& each : managers_) {
      const Change& change = each.change;
      backup.keys = changed_keys(change.old_files.options.bytes, change.new_files.options.bytes);
      backup.running = change.running;
      save_backup(change.manager, change.to_restore, backup);
      each.backup = backup;
      const std::string folder = change.manager.host.shown(backup.folder);
      report_.headlines.push_back("The old files are in " + folder);
      controls_.say("the old files are in " + folder);
    }
    report_.details.emplace_back("backup", master().backup->folder);
  }

  static void note_start(const Progress& each) {
    const Change& change = each.change;
    Unfinished note{each.backup ? each.backup->folder : change.manager.folder(),
                    !change.restarts.empty()};
    if (change.unfinished && !each.backup) note.backup = change.unfinished->backup;
    note_unfinished(change.manager, note);
  }

  // All is as it was before this run, which an earlier one may have left unfinished.
  void forget_attempt() {
    for (const Progress& each : managers_) {
      try {
        if (each.backup) mark_undone(each.change.manager, *each.backup);
        if (&each == &master()) note_unfinished(each.change.manager, each.change.unfinished);
      } catch (const Error& error) {
        controls_.say(error.what());
      }
    }
  }

  Holding after_first_files(const Change& change) const {
    return plan_.is_late(change) ? Holding::old_priority : Holding::new_files;
  }

  bool change_standbys(CheckedFabric& proof) {
    std::string failure;
    try {
      for (Progress& each : managers_) {
        if (&each != &master()) change_standby(each);
      }
      for (const Guid port : plan_.succession ? plan_.succession->late : std::vector<Guid>()) {
        give_new_priority(*std::ranges::find(
            managers_, port, [](const Progress& each) { return port_of(each.change); }));
      }
      if (managers_.size() > 1) prove_again(proof);
      require_files_in_place();
      finish();
      return true;
    } catch (const os::Interrupted&) {
      failure = "the rollout was interrupted";
    } catch (const Error& error) {
      failure = error.problems().front().cause;
    }
    report_holdings(failure);
    return false;
  }

  void change_standby(Progress& each) {
    const Change& change = each.change;
    const SiteManager& standby = change.manager;
    if (!change.is_due()) {
      each.holding = Holding::new_files;
      return;
    }
    note_start(each);
    install(each, plan_.with_first_priority(change, change.to_install));
    if (standby.process || standby.seen) {
      controls_.say(
          fmt::format("the new files are in place on {}; reloading its OpenSM", standby.name));
      require_success(standby, change.restarts.empty() ? reloader_.hang_up(standby)
                                                       : reloader_.reload(standby));
      if (standby.seen) {
        await_priority(change,
                       plan_.is_late(change) ? standby.seen->priority : *change.new_priority);
      }
    }
    each.holding = after_first_files(change);
  }

  void give_new_priority(Progress& each) {
    const Change& change = each.change;
    controls_.say(
        fmt::format("giving {} the priority {}", change.manager.name, *change.new_priority));
    install(each, change.to_install);
    require_success(change.manager, reloader_.hang_up(change.manager));
    await_priority(change, *change.new_priority);
    each.holding = Holding::new_files;
  }

  static void install(Progress& each, const FileSet& files) {
    const Holding before = std::exchange(each.holding, Holding::unknown);
    try {
      each.files.install(files);
    } catch (const ContactLost&) {
      throw;
    } catch (const Error&) {
      each.holding = before;
      throw;
    }
    each.holding = Holding::unread_files;
  }

  static void require_success(const SiteManager& manager, const std::string& failure) {
    if (!failure.empty()) throw Error(fmt::format("on {}, {}", manager.name, failure), "");
  }

  // Its priority is all that a standby shows of its files. NVIDIA's OpenSM may raise it on becoming
  // master.
  void await_priority(const Change& change, std::uint8_t priority) {
    const auto is_ready = [&](const Manager& manager) {
      if (manager.guid != port_of(change)) return false;
      const bool has_taken_over =
          manager.state == ManagerState::master && &change != &plan_.master();
      return has_taken_over ||
             (manager.priority == priority && manager.state >= ManagerState::standby);
    };
    const auto deadline = os::Clock::now() + options_.patience;
    do {
      os::sleep_for(options_.pause);
      reloader_.require_running(change.manager);
      const auto managers = controls_.read_managers().managers;
      if (managers && std::ranges::any_of(*managers, is_ready)) return;
    } while (os::Clock::now() < deadline);
    throw Error(
        fmt::format("the manager on {} did not answer with the priority {} within --patience",
                    change.manager.name, priority),
        "");
  }

  void prove_again(CheckedFabric& proof) {
    const auto master = plan_.succession ? std::optional(plan_.succession->master) : std::nullopt;
    const auto leader = std::ranges::find(plan_.changes, master, port_of);
    const Change& change = leader != plan_.changes.end() ? *leader : plan_.master();
    proof = prover_.settle({change.new_intent, master}, proof.snapshot.fabric);
    if (proof.holds) return;
    report_.findings.insert(report_.findings.end(), proof.report.findings.begin(),
                            proof.report.findings.end());
    throw Error("the check no longer passed, once the standbys had been reloaded", "");
  }

  // Configuration management may have put its own version back. The ports would not show that until
  // OpenSM's next heavy sweep.
  void require_files_in_place() {
    for (Progress& each : managers_) {
      const auto path = each.files.overwritten();
      if (!path) continue;
      each.holding = Holding::unknown;
      throw Error(fmt::format("another program or user changed {} during the rollout",
                              each.change.manager.host.shown(*path)),
                  "");
    }
  }

  // The master's note goes last, so that a second run knows what the first was doing.
  void finish() {
    for (const Progress& each : std::views::reverse(managers_)) {
      const SiteManager& manager = each.change.manager;
      if (each.change.ends_without_conf) manager.host.install({{manager.opensm_conf}});
      note_unfinished(manager, std::nullopt);
    }
  }

  void report_holdings(const std::string& failure) {
    std::vector<std::string> sentences;
    text::Json::Object holdings;
    for (const Progress& each : managers_) {
      const HoldingWords& holding = kHoldings.at(number(each.holding));
      sentences.push_back(fmt::format("{} holds {}", each.change.manager.name, holding.words));
      holdings.emplace_back(each.change.manager.name, holding.name);
    }
    report_.add(rules::qos_managers_differ, {}, failure + "; " + text::join(sentences, "; "));
    report_.details.emplace_back("holdings", std::move(holdings));
    report_.details.emplace_back("rolled_back", false);
  }

  void report_edits() {
    const os::InterruptionDeferred until_kept;
    for (const Progress& each : managers_) {
      const SiteManager& manager = each.change.manager;
      Places where;
      for (const FileState& file : each.files.edited()) {
        where.emplace_back(FilePlace{manager.host.shown(file.path)});
      }
      if (where.empty()) continue;
      std::string kept;
      try {
        kept = "are in " + manager.host.shown(keep_edited(manager, each.files.edited()));
      } catch (const Error& error) {
        kept = fmt::format("could not be kept: {}", error.what());
      }
      report_.add(rules::qos_edited_meanwhile, std::move(where),
                  "someone changed these files during the rollout; their versions " + kept);
    }
  }

  Snapshot succeed(CheckedFabric last, const std::string& outcome) {
    std::erase_if(report_.findings, [](const Finding& finding) {
      return finding.rule == rules::qos_restart_needed.name ||
             finding.rule == rules::qos_links_bounce.name ||
             finding.rule == rules::partition_unaccepted.name ||  // the check repeats these two
             finding.rule == rules::qos_partitions_rejected.name;
    });
    report_.findings.insert(report_.findings.end(), last.report.findings.begin(),
                            last.report.findings.end());
    report_.summary = last.report.summary;
    report_.not_checked = last.report.not_checked;
    for (const Change& change : plan_.changes) {
      if (&change == &plan_.master()) continue;
      report_.not_checked.push_back(
          {fmt::format("what the standby on {} does with its files", change.manager.name),
           change.manager.seen
               ? "that can be seen only when it takes over, as in 'ibwarden sm drill'"
               : "it is not running"});
    }
    const char* wanted = plan_.kind == Backup::Kind::apply ? "the policy" : "the earlier state";
    report_.headlines.push_back(
        fmt::format("{}: the ports and the SA agree with {}", outcome, wanted));
    if (std::ranges::count(last.report.findings, Severity::error, &Finding::severity) != 0 &&
        plan_.kind == Backup::Kind::apply) {
      report_.headlines.emplace_back(
          "The errors below are in settings that the policy does not make, and remain to be fixed");
    }
    report_.details.emplace_back("rolled_back", plan_.kind == Backup::Kind::rollback);
    report_.verdict = Verdict::pass;
    return std::move(last.snapshot);
  }

  const Plan& plan_;
  const RolloutOptions& options_;
  const Controls& controls_;
  Report& report_;
  Reloader reloader_;
  Prover prover_;
  std::deque<Progress> managers_;
};

}  // namespace

Conclusion conclude(Plan& plan, const RolloutOptions& options, const Controls& controls) {
  std::vector<Problem> refusals;
  for (const Caution& caution : plan.cautions) {
    if (caution.refusal) refusals.push_back(*caution.refusal);
  }
  if (options.confirmed && plan.before.complete()) {
    if (!refusals.empty()) throw Error(std::move(refusals));
    // An undoing is judged against what the SA answered before, to the new rules' queries too.
    plan.before = controls.read(queries_of(plan, options.breadth));
  }
  Conclusion conclusion{describe(plan)};
  Report& report = conclusion.report;
  report.verdict = Verdict::inconclusive;
  if (!report.complete) {
    report.headlines.emplace_back(
        "Nothing was changed: part of the fabric does not answer, so no check could pass");
  } else if (!options.confirmed) {
    report.headlines.emplace_back(
        refusals.empty() ? "Nothing was changed: this is the plan; add --yes to carry it out"
                         : "Nothing was changed: this is the plan, but --yes will be refused until "
                           "you have dealt with the findings");
  } else {
    for (const Finding& finding : report.findings) controls.say(finding.message);
    if (plan.bindings) os::replace_file(plan.bindings->name, plan.bindings->bytes);
    conclusion.after = Rollout(plan, options, controls, report).run();
  }
  return conclusion;
}

}  // namespace ibwarden::rollout
