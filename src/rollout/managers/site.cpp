#include "managers/site.hpp"

#include <algorithm>
#include <filesystem>

#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/fabric/names.hpp"
#include "ibwarden/rollout/rules.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::rollout {
namespace {

using Processes = std::vector<ManagerProcess>;

std::string host_of(const Snapshot& snapshot, const Manager& manager) {
  const Node& node = snapshot.fabric.node(manager.port.node);
  const std::string host = host_name(node);
  return host.empty() ? node.name() : host;
}

bool is_on_this_host(const Snapshot& snapshot, const Manager& manager) {
  const auto local = snapshot.origin.local_port;
  if (!local) return false;
  return local->node == manager.port.node ||
         have_one_host(snapshot.fabric.node(local->node), snapshot.fabric.node(manager.port.node));
}

std::vector<Manager> managers_of(const Snapshot& snapshot) {
  return snapshot.managers.value_or(std::vector<Manager>());
}

std::optional<Manager> manager_on(const Snapshot& snapshot, std::optional<Guid> port) {
  for (const Manager& manager : managers_of(snapshot)) {
    if (manager.guid == port) return manager;
  }
  return std::nullopt;
}

// The processes that may serve this subnet. A process does not show its port to other users.
Processes on_subnet(Processes processes, const Snapshot& snapshot, const std::string& simulator) {
  std::erase_if(processes, [&](const ManagerProcess& process) {
    return process.simulator != simulator || process.confined ||
           (process.port && !manager_on(snapshot, process.port));
  });
  return processes;
}

std::optional<ManagerProcess> process_of(const Manager& manager, const Processes& candidates,
                                         const Snapshot& snapshot) {
  for (const ManagerProcess& process : candidates) {
    if (process.port == manager.guid) return process;
  }
  const auto hides_port = [](const ManagerProcess& process) { return !process.port; };
  if (!is_on_this_host(snapshot, manager) || std::ranges::count_if(candidates, hides_port) != 1) {
    return std::nullopt;
  }
  return *std::ranges::find_if(candidates, hides_port);
}

Processes without(Processes processes, const std::optional<ManagerProcess>& one) {
  if (one) std::erase_if(processes, [&](const auto& process) { return process.pid == one->pid; });
  return processes;
}

// Why the master's process was not found.
Problem absence_of_master(const Snapshot& snapshot, const Processes& processes) {
  const auto master = sole_master(snapshot);
  if (!master) {
    return {.cause = "this subnet does not have exactly one master that answers",
            .remedy = "see 'ibwarden sm status'"};
  }
  const Node& node = snapshot.fabric.node(master->port.node);
  if (node.is_switch()) {
    return {.cause = fmt::format(
                "this host is not the master: the master is the manager built into the switch {}",
                node.name()),
            .remedy = "disable that manager, or give a host's OpenSM a higher priority"};
  }
  if (!is_on_this_host(snapshot, *master)) {
    const std::string host = host_of(snapshot, *master);
    return {.cause = "this host is not the master: the master is on " + host,
            .remedy = fmt::format(
                "run this on {}, and name this host with --standby if it runs a standby", host)};
  }
  const auto contained = std::ranges::find_if(processes, &ManagerProcess::confined);
  if (contained == processes.end()) {
    return {.cause = "the master is on this host, but its process could not be identified",
            .remedy = "run this as root, or give --opensm-conf and --reload-with"};
  }
  return {.cause = fmt::format("{}OpenSM runs in a container, with files of its own",
                               contained->of_ufm ? "UFM's " : ""),
          .remedy = "run this in the container, or give --opensm-conf and --reload-with"};
}

// A file that the user named is trusted, as long as they also say how to reload it.
void doubt_master(Site& site, const RolloutOptions& options, Problem problem) {
  problem.where = {site.managers.front().opensm_conf};
  Caution& caution =
      add_caution(site.cautions, rules::qos_not_the_master, {problem.where}, problem.cause);
  caution.finding.fix = problem.remedy;
  if (!options.reload_with) caution.refusal = std::move(problem);
}

void add_master(Site& site, const RolloutOptions& options, const Controls& controls,
                const Snapshot& snapshot) {
  const Processes all = controls.here.processes();
  SiteManager& master = site.managers.emplace_back(SiteManager{controls.here, "this host"});
  master.seen = sole_master(snapshot);
  if (master.seen) master.name = host_of(snapshot, *master.seen);
  if (!options.opensm_conf) {
    master.process = master_process(all, snapshot, controls.simulator);
    if (!master.process) throw Error({absence_of_master(snapshot, all)});
    master.opensm_conf = master.process->opensm_conf;
  } else {
    master.opensm_conf = std::filesystem::absolute(*options.opensm_conf).lexically_normal();
    if (master.seen) {
      master.process =
          process_of(*master.seen, on_subnet(all, snapshot, controls.simulator), snapshot);
    }
  }
  if (master.process && !is_same_path(master.process->opensm_conf, master.opensm_conf)) {
    doubt_master(
        site, options,
        {.cause = fmt::format("this is not the master's file: the master, on {}, runs on {}",
                              master.name, master.process->opensm_conf),
         .remedy = "leave out --opensm-conf"});
    master.process.reset();
  } else if (!master.process) {
    const bool is_here = master.seen && is_on_this_host(snapshot, *master.seen);
    if (!is_here || !options.reload_with)
      doubt_master(site, options, absence_of_master(snapshot, all));
  }
  master.others = without(all, master.process);
}

// Without an '@', rfind() gives npos, and npos + 1 is 0.
std::string_view without_user(std::string_view address) {
  return address.substr(address.rfind('@') + 1);
}

// Gives "sm2" for both "root@sm2.example.org" and "sm2 mlx5_0".
std::string_view short_name(std::string_view address) {
  address = without_user(address);
  const bool is_numeric = address.find_first_not_of("0123456789.") == std::string_view::npos;
  return is_numeric ? address : address.substr(0, address.find_first_of(". "));
}

bool is_called(const Snapshot& snapshot, const Manager& manager, const std::string& address) {
  return is_one_host(host_of(snapshot, manager), address);
}

bool is_taken(const Site& site, std::optional<Guid> port) {
  return std::ranges::any_of(site.managers, [&](const SiteManager& manager) {
    return manager.seen && manager.seen->guid == port;
  });
}

// The OpenSMs of its machine that a --standby may mean.
Processes meant_by(const Standby& standby, Processes candidates, const Snapshot& snapshot) {
  const auto keep_if_any = [&](const auto& fits) {
    if (std::ranges::any_of(candidates, fits)) std::erase_if(candidates, std::not_fn(fits));
  };
  keep_if_any([&](const ManagerProcess& one) { return one.opensm_conf == standby.opensm_conf; });
  keep_if_any([&](const ManagerProcess& one) {
    const auto seen = manager_on(snapshot, one.port);
    return seen && is_called(snapshot, *seen, standby.host.name());
  });
  return candidates;
}

void add_standby(Site& site, const Standby& standby, const Controls& controls,
                 const Snapshot& snapshot) {
  const std::string& address = standby.host.name();
  const Processes all = standby.host.processes();
  Processes meant = meant_by(standby, on_subnet(all, snapshot, controls.simulator), snapshot);
  const bool has_any = !meant.empty();
  std::erase_if(meant, [&](const ManagerProcess& one) { return is_taken(site, one.port); });
  SiteManager manager{standby.host, std::string(without_user(address))};
  if (meant.size() > 1) {
    throw Error(fmt::format("{} OpenSMs of this subnet run on {}", meant.size(), address),
                fmt::format("name the file too, as in --standby {}:{}", address,
                            meant.front().opensm_conf));
  }
  const bool is_other_file =
      !meant.empty() && standby.opensm_conf && meant.front().opensm_conf != standby.opensm_conf;
  if (!meant.empty() && !is_other_file) {
    manager.process = meant.front();
    manager.seen = manager_on(snapshot, manager.process->port);
    if (manager.seen) manager.name = host_of(snapshot, *manager.seen);
  } else if (!meant.empty()) {
    throw Error(fmt::format("the standby on {} runs on {}, not on {}", address,
                            meant.front().opensm_conf, standby.opensm_conf.value()),
                "give that path in --standby, or only the host");
  } else if (!standby.opensm_conf) {
    const char* in_lab = "; inside a lab, --launcher local reaches the lab's own managers";
    throw Error(fmt::format("no {}OpenSM of this subnet was found on {}", has_any ? "standby " : "",
                            address),
                fmt::format("log in as root; if the standby is stopped, name its file, as in "
                            "--standby {}:/etc/opensm/opensm.conf{}",
                            address, controls.in_lab ? in_lab : ""));
  }
  manager.opensm_conf = manager.process ? manager.process->opensm_conf : *standby.opensm_conf;
  manager.others = without(all, manager.process);
  // Without a process, the fabric may still show a manager there, which then cannot be reloaded.
  for (const Manager& seen : managers_of(snapshot)) {
    if (!manager.seen && !is_taken(site, seen.guid) && is_called(snapshot, seen, address)) {
      manager.seen = seen;
    }
  }
  site.managers.push_back(std::move(manager));
}

// OpenSM takes a relative path from the folder in which it was started, which is not known here.
std::string whole_path(const SiteManager& manager, const std::string& path) {
  return std::filesystem::path(manager.folder()) / path;
}

}  // namespace

std::string SiteManager::folder() const { return std::filesystem::path(opensm_conf).parent_path(); }

qos::opensm::Startup SiteManager::startup() const {
  return process ? process->startup : qos::opensm::Startup();
}

bool is_one_host(std::string_view a, std::string_view b) {
  return text::equal_ignoring_case(short_name(a), short_name(b));
}

Caution& add_caution(Cautions& cautions, const Rule& rule, Places where, std::string message) {
  return cautions.emplace_back(Report().add(rule, std::move(where), std::move(message)));
}

void refuse_for(Caution& caution, FilePlace where) {
  caution.refusal = {std::move(where), caution.finding.message, caution.finding.fix};
}

std::optional<ManagerProcess> master_process(const Processes& processes, const Snapshot& snapshot,
                                             const std::string& simulator) {
  const auto master = sole_master(snapshot);
  if (!master) return std::nullopt;
  const auto is_here = [&](const Manager& manager) { return is_on_this_host(snapshot, manager); };
  const bool is_a_standbys_host =
      !is_here(*master) && std::ranges::any_of(managers_of(snapshot), is_here);
  if (!simulator.empty() && is_a_standbys_host) return std::nullopt;
  return process_of(*master, on_subnet(processes, snapshot, simulator), snapshot);
}

Site find_site(const RolloutOptions& options, const Controls& controls) {
  const Snapshot snapshot = controls.read_managers();
  Site site;
  add_master(site, options, controls, snapshot);
  for (const Standby& standby : options.standbys) add_standby(site, standby, controls, snapshot);
  for (const SiteManager& manager : site.managers) {
    if (manager.opensm_conf == "/dev/null") {
      throw Error(
          fmt::format("the OpenSM on {} was started with /dev/null for its file", manager.name),
          "start it with a real opensm.conf, which may be empty");
    }
    // An OpenSM runs well without its file. But a named file that nothing runs on is a mistake.
    if (!manager.process && !manager.host.read(manager.opensm_conf)) {
      throw file_error(manager.host.shown(manager.opensm_conf), "read", ENOENT);
    }
  }
  return site;
}

qos::opensm::Files files_of(const SiteManager& manager, const FileSet& changes) {
  namespace opensm = qos::opensm;
  const auto file_at = [&](const std::string& name) -> std::optional<opensm::File> {
    if (name.empty()) return std::nullopt;
    const std::string path = whole_path(manager, name);
    const auto changed = std::ranges::find(changes, path, &FileState::path);
    auto bytes = changed != changes.end() ? changed->bytes : manager.host.read(path);
    if (!bytes) return std::nullopt;
    return opensm::File{path, std::move(*bytes)};
  };
  const auto conf = file_at(manager.opensm_conf);
  if (conf && changes.empty() && manager.host.name().empty()) {
    return opensm::read_files(manager.opensm_conf, {}, manager.startup());
  }
  opensm::Files files{.options = conf.value_or(opensm::File{manager.opensm_conf}),
                      .startup = manager.startup()};
  const opensm::Options options =
      opensm::parse_options(files.options.name, files.options.bytes, files.startup);
  files.policy = file_at(options.qos_policy_file.value);
  files.partitions = file_at(options.partition_config_file.value);
  files.enhanced_qos = file_at(options.enhanced_qos_policy_file.value);
  return files;
}

std::string restart_command(const SiteManager& manager, bool in_lab) {
  if (!manager.process) return "";
  if (in_lab) {
    return fmt::format("ibwarden inject stop-manager {0} && ibwarden inject start-manager {0}",
                       text::shell_quoted(manager.name));
  }
  const std::string& unit = manager.process->unit;
  return unit.empty() ? "" : "systemctl restart " + text::shell_quoted(unit);
}

}  // namespace ibwarden::rollout
