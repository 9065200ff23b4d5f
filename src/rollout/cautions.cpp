#include "cautions.hpp"

#include <algorithm>
#include <set>

#include "ibwarden/qos/opensm/ports.hpp"
#include "ibwarden/rollout/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "sharing.hpp"

namespace ibwarden::rollout {
namespace {

namespace opensm = qos::opensm;

// The same command must work on the master, and on each standby that needs a restart.
std::string restart_advice(const Plan& plan, bool in_lab) {
  std::set<std::string> commands;
  for (const Change& change : plan.changes) {
    if (&change != &plan.master() && change.restarts.empty()) continue;
    commands.insert(restart_command(change.manager, in_lab));
  }
  if (commands.contains("") || (in_lab && commands.size() > 1)) {
    return "give --reload-with a command that stops OpenSM, and starts it again as it was started";
  }
  const std::string command =
      commands.size() == 1 ? *commands.begin() : "systemctl restart \"$IBWARDEN_SM_UNIT\"";
  return "give --reload-with " + text::shell_quoted(command);
}

void warn_of_restarts(Plan& plan, const RolloutOptions& options, bool in_lab) {
  for (const Change& change : plan.changes) {
    const std::string whose = plan.changes.size() == 1 ? "" : " on " + change.manager.name;
    for (const RestartReason& reason : change.restarts) {
      Caution& caution = add_caution(
          plan.cautions, rules::qos_restart_needed, reason.where,
          fmt::format("OpenSM{} needs a restart, and SIGHUP is not enough: {}", whose, reason.why));
      caution.finding.fix = restart_advice(plan, in_lab);
      if (!options.reload_with) refuse_for(caution, {});
    }
    if (&change == &plan.master() || change.manager.process || options.reload_with) continue;
    if (!change.manager.seen) continue;
    Caution& caution = add_caution(
        plan.cautions, rules::qos_restart_needed, {conf_of(change)},
        fmt::format(
            "a manager answers on {}, but its process was not found, so it cannot be sent SIGHUP",
            change.manager.name));
    caution.finding.fix = "log in there as root, or give --reload-with";
    refuse_for(caution, conf_of(change));
  }
}

bool is_in_plan(const Plan& plan, Guid port) {
  return std::ranges::any_of(plan.changes, [&](const Change& change) {
    return change.manager.seen && change.manager.seen->guid == port;
  });
}

// A manager that shares the master's file is reported as qos.shared-file instead.
bool is_on_masters_file(const Plan& plan, Guid port) {
  const SiteManager& master = plan.master().manager;
  return std::ranges::any_of(master.others, [&](const ManagerProcess& other) {
    return other.port == port && runs_on_conf_of(other, master);
  });
}

void name_other_managers(Plan& plan) {
  const Fabric& fabric = plan.before.fabric;
  Places where;
  std::vector<std::string> names;
  for (const Manager& manager : plan.before.managers.value_or(std::vector<Manager>())) {
    if (manager.state == ManagerState::master || is_in_plan(plan, manager.guid)) continue;
    if (is_on_masters_file(plan, manager.guid)) continue;
    names.push_back(fabric.node(manager.port.node).name());
    where.emplace_back(place_of(
        fabric, manager.port,
        fmt::format("{}, priority {}", to_string(manager.state), unsigned{manager.priority})));
  }
  if (names.empty()) return;
  add_caution(
      plan.cautions, rules::qos_standby_files, std::move(where),
      fmt::format("the standby on {} keeps its old files, and would apply them if it took over",
                  text::listed(names)));
}

void warn_of_succession(Plan& plan, const RolloutOptions& options) {
  if (!plan.succession) return;
  const SiteManager& master = plan.master().manager;
  const Fabric& fabric = plan.before.fabric;
  const std::vector<Manager>& managers = *plan.before.managers;
  if (options.reload_with && managers.size() > 1) {
    const bool is_a_restart = !plan.master().restarts.empty();
    add_caution(
        plan.cautions, rules::qos_master_changes, {conf_of(plan.master())},
        fmt::format(
            "{} the master on {} restarts, a standby may take over for a time, with its old files",
            is_a_restart ? "while" : "if --reload-with means that", master.name))
        .finding.severity = is_a_restart ? Severity::warning : Severity::info;
  }
  if (plan.succession->master == master.seen->guid) return;
  const PortRef port = std::ranges::find(managers, plan.succession->master, &Manager::guid)->port;
  const bool has_new_files = is_in_plan(plan, plan.succession->master);
  Caution& caution = add_caution(
      plan.cautions, rules::qos_master_changes, {place_of(fabric, port)},
      fmt::format("the new priorities make {} the master in place of {}, {}",
                  fabric.node(port.node).name(), master.name,
                  has_new_files ? "once all have the new files" : "and it keeps its old files"));
  if (has_new_files) return;
  caution.finding.fix = "name that manager with --standby, or correct sm_priority";
  refuse_for(caution, conf_of(plan.master()));
}

// Each standby's file keeps its own lines for what the policy leaves out.
void compare_standbys(Plan& plan) {
  std::set<opensm::PortFacts> kinds;
  for (const auto& [port, held] : *plan.before.qos) {
    if (const auto facts = opensm::facts_of(plan.before.fabric, port)) kinds.insert(*facts);
  }
  const opensm::Options& master = plan.master().new_intent.config.options;
  for (const Change& change : plan.changes) {
    const auto is_alike = [&](const opensm::PortFacts& facts) {
      return program(master, facts) == program(change.new_intent.config.options, facts);
    };
    if (std::ranges::all_of(kinds, is_alike)) continue;
    std::vector<std::string> keys =
        changed_keys(plan.master().new_files.options.bytes, change.new_files.options.bytes);
    std::erase_if(keys, std::not_fn(is_qos_key));
    add_caution(
        plan.cautions, rules::qos_standby_files, {conf_of(change)},
        fmt::format("the standby on {} would still set the ports differently if it took over, "
                    "because of {}",
                    change.manager.name, keys.empty() ? "its command line" : text::listed(keys)))
        .finding.fix = "put those settings in the policy, or make them the same in both files";
  }
}

void warn_of_command_line(Plan& plan, const Change& change, const RolloutOptions& options) {
  const opensm::Options written = opensm::parse_options("", change.new_files.options.bytes);
  const std::vector<std::string> changed =
      changed_keys(change.old_files.options.bytes, change.new_files.options.bytes);
  for (const auto& [key, started_with] : change.old_files.startup.settings) {
    const opensm::OptionLine* line = written.find(key);
    const bool is_changed = std::ranges::count(changed, key) != 0;
    const bool is_from_ha = change.has_ha_settings && key == "sm_priority";
    if (line == nullptr || line->value == started_with || !(is_changed || is_from_ha)) continue;
    Caution& caution =
        add_caution(plan.cautions, rules::qos_command_line, {conf_of(change)},
                    fmt::format("the command line of the OpenSM on {} sets {} to {}, which "
                                "replaces the file's {} at each start",
                                change.manager.name, key, started_with, line->value));
    // A reload takes the file's value only when that changes, and a command may be a restart.
    const bool will_be_in_force =
        !options.reload_with && change.new_priority == text::parse_unsigned(line->value);
    if (is_from_ha && !will_be_in_force) refuse_for(caution, conf_of(change));
  }
}

void warn_of_ufm(Plan& plan, const Change& change, const RolloutOptions& options) {
  const SiteManager& manager = change.manager;
  if (!is_ufm_path(manager.opensm_conf) && !(manager.process && manager.process->of_ufm)) return;
  Caution& caution = add_caution(
      plan.cautions, rules::qos_ufm_files, {conf_of(change)},
      fmt::format("UFM runs the OpenSM on {}, and may overwrite its files", manager.name));
  if (!options.opensm_conf || !options.reload_with) refuse_for(caution, conf_of(change));
}

}  // namespace

void add_cautions(Plan& plan, const RolloutOptions& options, bool in_lab) {
  for (const Change& change : plan.changes) {
    warn_of_ufm(plan, change, options);
    warn_of_sharing(plan, change, in_lab);
    if (in_lab) keep_within_lab(change, options);
    warn_of_command_line(plan, change, options);
  }
  warn_of_restarts(plan, options, in_lab);
  warn_of_succession(plan, options);
  compare_standbys(plan);
  warn_of_partitions(plan);
  name_other_managers(plan);
}

}  // namespace ibwarden::rollout
