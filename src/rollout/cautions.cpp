#include "cautions.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "ibwarden/qos/opensm/ports.hpp"
#include "ibwarden/rollout/rules.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::rollout {
namespace {

namespace opensm = qos::opensm;

FilePlace conf_of(const Change& change) {
  return {change.manager.host.shown(change.manager.opensm_conf)};
}

void refuse_for(Caution& caution, FilePlace where) {
  caution.refusal = {std::move(where), caution.finding.message, caution.finding.fix};
}

// One command has to do on the master, and on each standby that needs a restart.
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
          fmt::format("OpenSM{} needs a restart, and SIGHUP will not do: {}", whose, reason.why));
      caution.finding.fix = restart_advice(plan, in_lab);
      if (!options.reload_with) refuse_for(caution, {});
    }
    if (&change == &plan.master() || change.manager.process || options.reload_with) continue;
    if (!change.manager.seen) continue;
    Caution& caution = add_caution(
        plan.cautions, rules::qos_restart_needed, {conf_of(change)},
        fmt::format(
            "a manager answers on {}, but its process was not found, so it cannot get SIGHUP",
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

bool shares_file(const SiteManager& manager, const ManagerProcess& other) {
  if (other.confined) return false;
  const bool is_here = manager.host.name().empty();
  return is_here ? is_same_path(other.opensm_conf, manager.opensm_conf)
                 : other.opensm_conf == manager.opensm_conf;
}

// qos.shared-file speaks of those.
bool is_on_masters_file(const Plan& plan, Guid port) {
  const SiteManager& master = plan.master().manager;
  return std::ranges::any_of(master.others, [&](const ManagerProcess& other) {
    return other.port == port && shares_file(master, other);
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
  add_caution(plan.cautions, rules::qos_standby_files, std::move(where),
              fmt::format("the standby on {} keeps its files, and would impose them on taking over",
                          text::listed(names)));
}

void warn_of_succession(Plan& plan, const RolloutOptions& options) {
  if (!plan.succession) return;
  const SiteManager& master = plan.master().manager;
  const Fabric& fabric = plan.before.fabric;
  const std::vector<Manager>& managers = *plan.before.managers;
  const bool may_restart = options.reload_with && !plan.master().restarts.empty();
  if (may_restart && managers.size() > 1) {
    add_caution(plan.cautions, rules::qos_master_changes, {conf_of(plan.master())},
                fmt::format("while the master on {} restarts, a standby may take over for a time, "
                            "with its old files",
                            master.name));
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
  caution.finding.fix = "name it with --standby, or mend sm_priority";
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
        fmt::format("the standby on {} would still set the ports differently on taking "
                    "over, because of {}",
                    change.manager.name, keys.empty() ? "its command line" : text::listed(keys)))
        .finding.fix = "state those in the policy, or make them the same in both files";
  }
}

void warn_of_command_line(Plan& plan, const Change& change) {
  const opensm::Options written = opensm::parse_options("", change.new_files.options.bytes);
  for (const std::string& key :
       changed_keys(change.old_files.options.bytes, change.new_files.options.bytes)) {
    const auto started = change.old_files.startup.settings.find(key);
    const opensm::OptionLine* line = written.find(key);
    if (started == change.old_files.startup.settings.end() || line == nullptr) continue;
    if (line->value == started->second) continue;
    add_caution(plan.cautions, rules::qos_command_line, {conf_of(change)},
                fmt::format("the command line of the OpenSM on {} sets {} to {}, which replaces "
                            "the file's {} at each start",
                            change.manager.name, key, started->second, line->value));
  }
}

void warn_of_ufm(Plan& plan, const Change& change, const RolloutOptions& options) {
  const SiteManager& manager = change.manager;
  if (!is_ufm_path(manager.opensm_conf) && !(manager.process && manager.process->of_ufm)) return;
  Caution& caution = add_caution(
      plan.cautions, rules::qos_ufm_files, {conf_of(change)},
      fmt::format("UFM runs the OpenSM on {}, and may write its files over", manager.name));
  if (!options.opensm_conf || !options.reload_with) refuse_for(caution, conf_of(change));
}

// A manager's process is among the others of each manager on its machine.
const Change* change_of(const Plan& plan, const ManagerProcess& process) {
  const auto found = std::ranges::find_if(plan.changes, [&](const Change& change) {
    const auto& own = change.manager.process;
    return own && own->pid == process.pid && own->started == process.started;
  });
  return found == plan.changes.end() ? nullptr : &*found;
}

void warn_of_sharing(Plan& plan, const Change& change, bool in_lab) {
  const SiteManager& manager = change.manager;
  std::vector<std::string> sharers;
  bool is_shared_beyond_lab = false;
  for (const ManagerProcess& other : manager.others) {
    if (!shares_file(manager, other)) continue;
    if (const Change* planned = change_of(plan, other)) {
      if (planned->to_install.front() == change.to_install.front()) continue;
      throw Error(conf_of(change),
                  fmt::format("the managers on {} and {} share this file, and need different ones",
                              manager.name, planned->manager.name),
                  "start each on its own, with -F");
    }
    sharers.push_back(fmt::format("process {}{}", other.pid,
                                  other.port ? " on port " + to_string(*other.port) : ""));
    const bool is_of_lab = manager.process && other.simulator == manager.process->simulator;
    is_shared_beyond_lab = is_shared_beyond_lab || (in_lab && !is_of_lab);
  }
  if (sharers.empty()) return;
  Caution& caution = add_caution(
      plan.cautions, rules::qos_shared_file, {conf_of(change)},
      fmt::format(
          "other OpenSMs run on this file too, and take it up unchecked at their next heavy "
          "sweep: {}",
          text::listed(sharers)));
  if (!is_shared_beyond_lab) return;
  caution.finding.fix = "rehearse on a copy, since one of them is outside this lab";
  refuse_for(caution, conf_of(change));
}

// A lab's own file may name a real manager's, or a standby's path may be one.
void keep_within_lab(const Change& change, const RolloutOptions& options) {
  const SiteManager& manager = change.manager;
  const bool was_named = manager.process || (manager.host.name().empty() && options.opensm_conf);
  for (std::size_t i = 0; i < change.to_install.size(); ++i) {
    const std::string& path = change.to_install[i].path;
    if (change.to_install[i] == change.to_restore[i] || !opensm::is_installed_path(path)) continue;
    if (was_named && std::filesystem::path(path).parent_path() == manager.folder()) continue;
    throw Error({manager.host.shown(path)}, "this is a real machine's file, and not the lab's",
                "rehearse on copies, and give those to 'ibwarden lab'");
  }
}

}  // namespace

void add_cautions(Plan& plan, const RolloutOptions& options, bool in_lab) {
  for (const Change& change : plan.changes) {
    if (in_lab) keep_within_lab(change, options);
    warn_of_ufm(plan, change, options);
    warn_of_sharing(plan, change, in_lab);
    warn_of_command_line(plan, change);
  }
  warn_of_restarts(plan, options, in_lab);
  warn_of_succession(plan, options);
  compare_standbys(plan);
  name_other_managers(plan);
}

}  // namespace ibwarden::rollout
