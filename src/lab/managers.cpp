#include "managers.hpp"

#include <fcntl.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "ibwarden/os/files.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/os/signals.hpp"

namespace ibwarden::lab {

LabManager::LabManager(Ibsim& ibsim, const Fabric& fabric, ManagerPlan plan, std::string folder)
    : ibsim_(ibsim),
      fabric_(fabric),
      plan_(std::move(plan)),
      folder_(std::move(folder)),
      log_(folder_ + "/opensm.log") {
  os::make_folder(folder_);
  for (const auto& [file, name] : {std::pair(&plan_.policy, "/qos-policy.conf"),
                                   std::pair(&plan_.partitions, "/partitions.conf")}) {
    if (plan_.opensm_conf.empty() || file->to_copy) file->path = folder_ + name;
    if (file->to_copy) os::replace_file(*file->path, os::read_bytes(*file->to_copy, 16 * os::kMiB));
  }
  if (plan_.opensm_conf.empty()) {
    plan_.opensm_conf = folder_ + "/opensm.conf";
    os::replace_file(plan_.opensm_conf, std::string_view());
  }
}

std::optional<pid_t> LabManager::pid() {
  if (!process_ || process_->poll()) return std::nullopt;
  return process_->pid();
}

void LabManager::start() {
  stop();
  Log said(folder_ + "/opensm.out");
  said.skip();
  const os::Descriptor nothing = open_in_lab("/dev/null", O_RDONLY);
  const os::Descriptor output = open_in_lab(said.path(), O_WRONLY | O_CREAT | O_APPEND);
  os::ProcessOptions options{
      // -d2 flushes the log at each line, and -D 3 makes sure that it is written at all.
      .argv = {program("opensm", "opensm"), "-F", plan_.opensm_conf, "-f", log_.path(), "-d2", "-D",
               "3", "--dump_files_dir", folder_, "--console", "off", "-g",
               to_string(fabric_.port(plan_.port).guid)},
      .environment = ibsim_.client_environment(),
      .folder = folder_,
      .input = nothing.get(),
      .output = output.get(),
      .errors = output.get(),
      .own_group = true};
  if (plan_.policy.path) options.argv.insert(options.argv.end(), {"-Y", *plan_.policy.path});
  if (plan_.partitions.path)
    options.argv.insert(options.argv.end(), {"-P", *plan_.partitions.path});
  options.environment.insert(options.environment.end(),
                             {{"SIM_HOST", ibsim_label(fabric_.node(plan_.port.node))},
                              {"OSM_CACHE_DIR", folder_},
                              {"OSM_TMP_DIR", folder_}});
  // Its file may tell it to empty the log, so each run gets a new one.
  std::rename(log_.path().c_str(), (log_.path() + ".1").c_str());
  log_.skip();
  process_.emplace(options);
  await(
      *process_, "OpenSM", [&] { return log_.says(kSubnetUp) || log_.says("Entering STANDBY"); },
      said);
  if (!plan_.sweeps_twice || log_.says("Entering STANDBY")) return;
  log_.skip();
  // OpenSM is slow to act on a signal that comes before it has started to wait for one.
  os::sleep_for(std::chrono::milliseconds(50));
  process_->signal(SIGHUP);
  await(*process_, "OpenSM", [&] { return log_.says(kSubnetUp); }, said);
}

void LabManager::stop() {
  if (!process_) return;
  const pid_t ended = process_->pid();
  process_.reset();
  ibsim_.forget_client(ended);
}

std::list<LabManager> start_managers(Ibsim& ibsim, const Fabric& fabric,
                                     std::vector<ManagerPlan> plans, const std::string& folder) {
  std::set<NodeId> nodes;
  for (const ManagerPlan& plan : plans) {
    if (nodes.insert(plan.port.node).second) continue;
    throw Error(fmt::format("two managers would run on {}", fabric.node(plan.port.node).name()),
                "give each its own host with --manager HOST=FILE");
  }
  std::ranges::sort(plans, {}, [&](const ManagerPlan& plan) {
    return std::pair(~plan.priority, fabric.port(plan.port).guid);
  });
  std::list<LabManager> managers;
  for (ManagerPlan& plan : plans) {
    const std::string own = fmt::format("{}/manager{}", folder, managers.size() + 1);
    managers.emplace_back(ibsim, fabric, std::move(plan), managers.empty() ? folder : own).start();
  }
  return managers;
}

}  // namespace ibwarden::lab
