#include <algorithm>
#include <filesystem>
#include <ranges>
#include <set>

#include "files/installation.hpp"
#include "ibwarden/qos/emit.hpp"
#include "ibwarden/qos/opensm/running.hpp"
#include "ibwarden/qos/rules.hpp"
#include "ibwarden/rollout/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "steps/rollout.hpp"

namespace ibwarden::rollout {
namespace {

namespace opensm = qos::opensm;

// A rollout that took two runs has two backups, of which the first is the state before it.
std::vector<Backup> states_among(const std::vector<Backup>& backups) {
  std::vector<Backup> states;
  for (const Backup& backup : backups) {
    if (std::ranges::count(states, backup.rollout, &Backup::rollout) == 0) states.push_back(backup);
  }
  return states;
}

Backup chosen_state(const SiteManager& master, const Backups& backups,
                    const std::optional<std::string>& to) {
  if (to) {
    const std::string name = (std::filesystem::path(*to) / "").parent_path().filename();
    const auto named = std::ranges::find(backups.all, name, &Backup::name);
    if (named != backups.all.end()) return *named;
    for (const Problem& problem : backups.unreadable) {
      if (problem.where.file.ends_with("/" + name)) throw Error({problem});
    }
    throw Error({master.folder()}, fmt::format("there is no backup called '{}' here", name),
                "'ibwarden qos rollback' lists them");
  }
  if (!backups.unreadable.empty()) throw Error(backups.unreadable);
  const std::vector<Backup> states = states_among(backups.all);
  if (states.empty()) {
    throw Error({master.folder()}, "there is no earlier state to return to",
                "'ibwarden qos apply' keeps one here each time that it changes the files");
  }
  const auto last = std::find_if(states.rbegin(), states.rend(), [](const Backup& state) {
    return state.kind == Backup::Kind::apply;
  });
  return last != states.rend() ? *last : states.back();
}

std::string what_followed(const Backup& state) {
  const std::string policy = state.policy.empty() ? "a policy" : state.policy;
  if (state.kind == Backup::Kind::apply) return policy + " was applied";
  return state.kind == Backup::Kind::rollback ? "a rollback" : "a change that was undone";
}

void list_states(const Backups& backups, const Backup& chosen, Report& report) {
  Table table{"Earlier states, the newest first; --to chooses one",
              {"", "backup", "as it was at", "before", "managers"}};
  text::Json::Array states;
  const std::vector<Backup> all = states_among(backups.all);
  for (const Backup& state : std::views::reverse(all)) {
    table.rows.push_back({state.rollout == chosen.rollout ? "*" : "", state.name(), state.taken_at,
                          what_followed(state), text::join(state.managers, ", ")});
    states.emplace_back(text::Json::Object{
        {"backup", state.folder},
        {"taken_at", state.taken_at},
        {"before", to_string(state.kind)},
        {"policy", state.policy},
        {"managers", text::Json::Array(state.managers.begin(), state.managers.end())}});
  }
  report.tables.insert(report.tables.begin(), std::move(table));
  report.details.emplace_back("states", std::move(states));
  report.details.emplace_back("to", chosen.folder);
  report.headlines.insert(report.headlines.begin(),
                          fmt::format("Returning to the state of {}, before {}", chosen.taken_at,
                                      what_followed(chosen)));
}

// A manager's own backups from the time of a state on.
std::vector<Backup> backups_since(const std::vector<Backup>& all, const Backup& state) {
  auto first = std::ranges::find(all, state.folder, &Backup::folder);
  if (first == all.end()) first = std::ranges::find(all, state.rollout, &Backup::rollout);
  if (first == all.end()) {
    first = std::ranges::find_if(all,
                                 [&](const Backup& one) { return one.taken_at >= state.taken_at; });
  }
  return {first, all.end()};
}

// Only what rollouts write goes back. Any other line that someone has changed since, such as an
// M_Key, stays.
FileSet earlier_files(const Change& change, const std::vector<Backup>& since) {
  FileSet files = files_at(change.manager, since);
  std::set<std::string, std::less<>> keys = {"qos_policy_file"};
  for (const Backup& backup : since) keys.insert(backup.keys.begin(), backup.keys.end());
  const auto goes_back = [&](std::string_view key) {
    return is_qos_key(key) || keys.contains(key);
  };
  std::string conf =
      with_keys_from(change.old_files.options.bytes, files.front().bytes.value_or(""), goes_back);
  if (files.front().bytes || !conf.empty()) files.front().bytes = std::move(conf);
  return files;
}

// For a standby that has no backup of the state: its own files, with the master's QoS.
FileSet files_like_masters(const Change& change, const std::vector<Backup>& since,
                           const Change& master) {
  FileSet files = since.empty()
                      ? FileSet{{change.manager.opensm_conf, change.old_files.options.bytes}, {}}
                      : earlier_files(change, since);
  files.front().bytes =
      with_keys_from(files.front().bytes.value_or(""), master.new_files.options.bytes, is_qos_key);
  const opensm::Options options =
      opensm::parse_options(files.front().path, *files.front().bytes, change.old_files.startup);
  files.resize(2);
  files[1] = {options.qos_policy_file.value, master.to_install[1].bytes};
  const auto& own = change.old_files.partitions;
  if (master.changes_partitions() || (own && own->bytes.starts_with(qos::kEmittedPolicyHeading))) {
    const auto& then = master.new_files.partitions;
    files.push_back(
        {options.partition_config_file.value, then ? std::optional(then->bytes) : std::nullopt});
  }
  for (FileState file : own_environments(change.manager)) files.push_back({std::move(file.path)});
  for (const FileState& file : master.to_install) {
    if (!file.bytes || !qos::is_emitted_environment(*file.bytes)) continue;
    const std::string path = change.manager.folder() / std::filesystem::path(file.path).filename();
    std::erase(files, FileState{path});
    files.push_back({path, file.bytes});
  }
  return files;
}

// The policy file that is in use now may have another path than the earlier state's.
void add_present_policy_file(const Change& change, FileSet& files) {
  const auto& present = change.old_files.policy;
  if (!present || std::ranges::count(files, present->name, &FileState::path) != 0) return;
  const opensm::Options then = opensm::parse_options(
      files.front().path, files.front().bytes.value_or(""), change.old_files.startup);
  const bool is_stray = present->bytes.starts_with(qos::kEmittedPolicyHeading) &&
                        then.qos_policy_file.value != present->name;
  files.push_back({present->name, is_stray ? std::nullopt : std::optional(present->bytes)});
}

PreviousSettings return_to(FileSet files, const Settings& then, const Snapshot& before,
                           Change& change) {
  add_present_policy_file(change, files);
  const bool had_conf = files.front().bytes.has_value();
  change.new_files = files_of(change.manager, files);
  PreviousSettings previous = previous_settings(change.new_files, change.old_files.options.bytes,
                                                then, opensm::values_in_force(before));
  change.new_files.options.bytes = previous.options;
  change.new_intent = intent_as_then(change.new_files, then);
  opensm::fill_in_omitted_keys(change.new_intent.config, &before);
  if (had_conf || !previous.options.empty()) files.front().bytes = previous.options;
  change.ends_without_conf = !had_conf;
  set_new_files(change, std::move(files));
  return previous;
}

bool was_last_change_an_apply(const Backups& backups) {
  const auto last = std::find_if(backups.all.rbegin(), backups.all.rend(), [](const Backup& one) {
    return one.kind != Backup::Kind::undone;
  });
  return last != backups.all.rend() && last->kind == Backup::Kind::apply;
}

// With QoS off OpenSM writes no tables, so the earlier ones are first written with QoS on. If the
// backup does not hold the ports' tables, OpenSM writes its own defaults.
void plan_tables(Plan& plan, const Backup& state, const Backups& backups) {
  const Change& master = plan.master();
  if (master.new_intent.config.options.qos.value) return;
  const opensm::Options& present = master.old_intent.config.options;
  const std::string tables = state.running ? state.running->tables : "";
  // A second rollback could bring folded tables no nearer than the first did. But old files that
  // were put back by hand have left the policy's tables in the ports.
  const bool was_rolled_back = !master.is_due() && !was_last_change_an_apply(backups);
  const bool may_restore = state.running && tables != master.running.tables && !was_rolled_back;
  if (!present.qos.value && !may_restore) return;
  const bool is_managed =
      std::ranges::count(master.to_install, present.qos_policy_file.value, &FileState::path) != 0;
  plan.interim =
      files_that_write(master.new_files, tables,
                       is_managed ? present.qos_policy_file.value : master.to_install[1].path);
}

void warn_of_assumptions(Plan& plan, const Backup& state, const PreviousSettings& previous) {
  const Places where = {FilePlace{state.folder}};
  std::vector<std::string> assumed = previous.keys_assumed;
  std::erase(assumed, "qos");
  if (!state.running && plan.interim) assumed.emplace_back("the ports' tables");
  if (!assumed.empty()) {
    add_caution(
        plan.cautions, rules::qos_state_assumed, where,
        fmt::format(
            "the backup does not say what the fabric had for {}, so OpenSM's defaults are written",
            text::listed(assumed)))
        .finding.fix =
        std::ranges::count(assumed, "max_op_vls") != 0
            ? "if the ports then ran fewer lanes than they offer, give that number with --data-vls"
            : rules::qos_state_assumed.fix;
  }
  if (previous.keys_left.empty()) return;
  add_caution(plan.cautions, rules::qos_state_assumed, where,
              "OpenSM keeps the present value of " + text::listed(previous.keys_left) +
                  " until it restarts");
}

void plan_standby(Plan& plan, Change& change, const Backup& state) {
  const Backups backups = backups_of(change.manager);
  if (!backups.unreadable.empty()) throw Error(backups.unreadable);
  const std::vector<Backup> since = backups_since(backups.all, state);
  Settings then =
      (since.empty() ? change.running : since.front().running.value_or(RunningState())).settings;
  if (!since.empty() && since.front().rollout == state.rollout) {
    return_to(earlier_files(change, since), then, plan.before, change);
    return;
  }
  std::erase_if(then, [](const auto& setting) { return is_qos_key(setting.first); });
  return_to(files_like_masters(change, since, plan.master()), then, plan.before, change);
  add_caution(
      plan.cautions, rules::qos_state_assumed,
      {FilePlace{change.manager.host.shown(change.manager.opensm_conf)}},
      fmt::format(
          "{} has no backup of that state, so it gets the master's QoS settings of that time",
          change.manager.name));
}

}  // namespace

Report roll_back(const EarlierState& to, const RolloutOptions& options, const Controls& controls) {
  Site site = find_site(options, controls);
  const os::Descriptor lock =
      options.confirmed ? lock_folder(site.managers.front().folder()) : os::Descriptor();
  const Backups backups = backups_of(site.managers.front());
  const Backup state = chosen_state(site.managers.front(), backups, to.backup);
  Plan plan = start_plan(std::move(site), controls);
  plan.kind = Backup::Kind::rollback;
  Change& master = plan.changes.front();
  Settings then = state.running.value_or(RunningState()).settings;
  if (to.data_vls)
    then.emplace("max_op_vls", std::to_string(opensm::code_of_data_vls(*to.data_vls)));
  const PreviousSettings previous = return_to(
      earlier_files(master, backups_since(backups.all, state)), then, plan.before, master);
  plan_tables(plan, state, backups);
  warn_of_assumptions(plan, state, previous);
  for (std::size_t i = 1; i < plan.changes.size(); ++i) plan_standby(plan, plan.changes[i], state);
  complete_plan(plan, options, controls);

  auto [report, after] = conclude(plan, options, controls);
  list_states(backups, state, report);
  // If QoS is off now, that is the earlier state, which the user asked for.
  std::erase_if(report.findings,
                [](const Finding& finding) { return finding.rule == rules::qos_disabled.name; });
  if (after && !to.backup && report.commands.empty()) {
    report.headlines.emplace_back("To go further back, name an earlier state with --to");
  }
  if (after && !master.new_intent.config.options.qos.value && state.running &&
      running_state(*after, master.new_intent.config.options).tables != state.running->tables) {
    report.not_checked.push_back({"that the ports' tables are exactly the earlier ones",
                                  "the earlier tables were not written by OpenSM, which can only "
                                  "write tables that are folded to each port's number of lanes"});
  }
  return std::move(report);
}

}  // namespace ibwarden::rollout
