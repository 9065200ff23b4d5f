#include "sharing.hpp"

#include <algorithm>
#include <filesystem>

#include "ibwarden/rollout/rules.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::rollout {
namespace {

// Links can be followed only on this machine.
std::string real_path(const SiteManager& manager, const std::string& path) {
  if (!manager.host.name().empty()) return path;
  std::error_code unreadable;
  const std::string real = std::filesystem::weakly_canonical(path, unreadable);
  return unreadable ? path : real;
}

// Its opensm.conf, its policy file and its partitions.
std::vector<std::string> paths_read_by(const ManagerProcess& other, const SiteManager& manager) {
  if (other.confined) return {};
  std::string bytes;
  try {
    bytes = manager.host.read(other.opensm_conf).value_or("");
  } catch (const ContactLost&) {
    throw;
  } catch (const Error&) {
    bytes.clear();  // it is another user's, whose files this one cannot replace either
  }
  const auto options = qos::opensm::parse_options(other.opensm_conf, bytes, other.startup);
  return {real_path(manager, other.opensm_conf), real_path(manager, options.qos_policy_file.value),
          real_path(manager, options.partition_config_file.value)};
}

// A manager's process is among the others of each manager on its machine.
const Change* change_of(const Plan& plan, const ManagerProcess& process) {
  const auto found = std::ranges::find_if(plan.changes, [&](const Change& change) {
    const auto& own = change.manager.process;
    return own && own->pid == process.pid && own->started == process.started;
  });
  return found == plan.changes.end() ? nullptr : &*found;
}

// The first file that the change writes and the other OpenSM reads.
std::optional<std::string> file_shared_with(const ManagerProcess& other, const Change& change) {
  const std::vector<std::string> theirs = paths_read_by(other, change.manager);
  for (std::size_t i = 0; i < change.to_install.size(); ++i) {
    const std::string& path = change.to_install[i].path;
    const bool is_theirs = std::ranges::count(theirs, real_path(change.manager, path)) != 0;
    if (is_theirs && change.to_install[i] != change.to_restore[i]) return path;
  }
  return std::nullopt;
}

}  // namespace

bool runs_on_conf_of(const ManagerProcess& other, const SiteManager& manager) {
  return !other.confined &&
         real_path(manager, other.opensm_conf) == real_path(manager, manager.opensm_conf);
}

void warn_of_sharing(Plan& plan, const Change& change, bool in_lab) {
  const SiteManager& manager = change.manager;
  for (const ManagerProcess& other : manager.others) {
    if (const Change* planned = change_of(plan, other)) {
      const bool agree = planned->to_install.front().bytes == change.to_install.front().bytes;
      if (agree || !runs_on_conf_of(other, manager)) continue;
      throw Error(conf_of(change),
                  fmt::format("the managers on {} and {} share this file, and need different ones",
                              manager.name, planned->manager.name),
                  "start each OpenSM with its own file, using -F");
    }
    const auto path = file_shared_with(other, change);
    if (!path) continue;
    const FilePlace where{manager.host.shown(*path)};
    Caution& caution =
        add_caution(plan.cautions, rules::qos_shared_file, {where},
                    fmt::format("another OpenSM, process {}{}, runs on this file too, and will "
                                "apply the change at its next heavy sweep, without any check",
                                other.pid, other.port ? " on port " + to_string(*other.port) : ""));
    const bool is_of_this_lab = manager.process && other.simulator == manager.process->simulator;
    if (!in_lab || is_of_this_lab) continue;
    caution.finding.fix = "rehearse on a copy, since that OpenSM is outside this lab";
    refuse_for(caution, where);
  }
}

void keep_within_lab(const Change& change, const RolloutOptions& options) {
  const SiteManager& manager = change.manager;
  const bool was_named = manager.process || (manager.host.name().empty() && options.opensm_conf);
  for (std::size_t i = 0; i < change.to_install.size(); ++i) {
    if (change.to_install[i] == change.to_restore[i]) continue;
    const std::string path = real_path(manager, change.to_install[i].path);
    const bool is_beside_conf =
        std::filesystem::path(path).parent_path() == real_path(manager, manager.folder());
    if (!qos::opensm::is_installed_path(path) || (was_named && is_beside_conf)) continue;
    throw Error({manager.host.shown(path)}, "this file belongs to a real machine, not to the lab",
                "rehearse on copies, and give those to 'ibwarden lab'");
  }
}

}  // namespace ibwarden::rollout
