#include "steps/reloader.hpp"

#include <algorithm>

#include "ibwarden/os/signals.hpp"
#include "ibwarden/rollout/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::rollout {
namespace {

constexpr std::chrono::nanoseconds kTimeToRestart = std::chrono::seconds(5);

// After a restart it has another pid, and at first no port.
std::optional<ManagerProcess> present_process(const SiteManager& manager) {
  const ManagerProcess& first = manager.process.value();
  for (const ManagerProcess& process : manager.host.processes()) {
    if (process.simulator != first.simulator) continue;
    if (std::ranges::count(manager.others, process.pid, &ManagerProcess::pid) != 0) continue;
    const bool know_ports = process.port && first.port;
    if (know_ports ? process.port == first.port : process.opensm_conf == first.opensm_conf) {
      return process;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string Reloader::reload(const SiteManager& manager) {
  // The command may be what stopped it, and someone has since started it again.
  const bool was_revived = reported_gone_.contains(&manager) && present_process(manager);
  return options_.reload_with && !was_revived ? run_command(manager) : hang_up(manager);
}

std::string Reloader::hang_up(const SiteManager& manager) {
  if (!manager.process) return run_command(manager);
  const auto process = present_process(manager);
  if (!process) report_gone(manager);
  CommandRun& run = report_.commands.emplace_back(fmt::format("kill -HUP {}", process->pid),
                                                  manager.host.name(), os::timestamp());
  run.status = manager.host.hang_up(*process) ? 0 : 1;
  if (run.status != 0) report_gone(manager);
  return "";
}

std::string Reloader::run_command(const SiteManager& manager) {
  const std::string& command = options_.reload_with.value();
  std::string variables;
  if (const auto process = manager.process ? present_process(manager) : std::nullopt) {
    variables = fmt::format("IBWARDEN_SM_PID={} ", process->pid);
  }
  if (manager.process) variables += "IBWARDEN_SM_UNIT=" + text::shell_quoted(manager.process->unit);
  CommandRun& run = report_.commands.emplace_back(command, manager.host.name(), os::timestamp());
  run.status = manager.host.run(
      variables.empty() ? command : fmt::format("export {}\n{}", variables, command),
      options_.patience);
  back_by_[&manager] = os::Clock::now() + std::min(kTimeToRestart, options_.patience);
  if (!run.status) {
    return "the reload command had not ended after " + text::format_duration(options_.patience);
  }
  if (run.status == 0) return "";
  return fmt::format("the reload command failed, with exit status {}", *run.status);
}

void Reloader::require_running(const SiteManager& manager) {
  for (bool said = false; manager.process && !present_process(manager);) {
    if (os::Clock::now() >= back_by_[&manager]) report_gone(manager);
    if (!std::exchange(said, true)) {
      controls_.say(fmt::format("no OpenSM runs on {} after the reload command", manager.name));
    }
    os::sleep_for(options_.pause);
  }
}

void Reloader::report_gone(const SiteManager& manager) {
  const std::string what = fmt::format("the OpenSM on {} has stopped", manager.name);
  const std::string command = restart_command(manager, controls_.in_lab);
  const std::string remedy = command.empty() ? std::string(rules::qos_manager_vanished.fix)
                                             : fmt::format("start it now, with: {}", command);
  if (reported_gone_.insert(&manager).second) {
    controls_.say(what + "; " + remedy);
    report_.add(rules::qos_manager_vanished, {}, what).fix = remedy;
  }
  throw ManagerGone(what, remedy);
}

}  // namespace ibwarden::rollout
