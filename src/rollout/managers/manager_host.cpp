#include "ibwarden/rollout/manager_host.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>

#include "files/installation.hpp"
#include "ibwarden/os/process.hpp"

namespace ibwarden::rollout {
namespace {

using Verb = HostRequest::Verb;

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    names.push_back(entry.path().filename());
  }
  if (error) throw file_error(folder, "read", error.value());
  std::ranges::sort(names);
  return names;
}

bool send_hang_up(const ManagerProcess& wanted) {
  const auto is_it = [&](const ManagerProcess& process) {
    return process.pid == wanted.pid && process.started == wanted.started;
  };
  if (std::ranges::none_of(find_manager_processes(), is_it)) return false;
  if (kill(static_cast<pid_t>(wanted.pid), SIGHUP) == 0) return true;
  if (errno == ESRCH) return false;
  throw Error("this user may not signal OpenSM", "run this as root, or give --reload-with");
}

}  // namespace

HostReply serve(const HostRequest& request) {
  HostReply reply;
  switch (request.verb) {
    case Verb::survey: reply.processes = find_manager_processes(); break;
    case Verb::read: reply.files = present_state(request.files); break;
    case Verb::list: reply.names = names_in(request.words); break;
    case Verb::stage:
      remove_leftovers(std::filesystem::path(request.files.at(0).path).parent_path());
      stage_changes(request.files);
      break;
    case Verb::install: install(request.files); break;
    case Verb::keep: reply.names = {keep_in_new_folder(request.files, request.words)}; break;
    case Verb::hang_up: reply.status = send_hang_up(request.process) ? 0 : 1; break;
    case Verb::run: reply.status = os::run_shell(request.words, request.patience); break;
  }
  return reply;
}

std::string ManagerHost::shown(const std::string& path) const {
  return name_.empty() ? path : name_ + ":" + path;
}

std::vector<ManagerProcess> ManagerHost::processes() const {
  return ask_({Verb::survey}).processes;
}

FileSet ManagerHost::read(const FileSet& files) const {
  HostRequest request{Verb::read};
  for (const FileState& file : files) request.files.push_back({file.path});
  return ask_(request).files;
}

std::optional<std::string> ManagerHost::read(const std::string& path) const {
  return read(FileSet{{path}}).at(0).bytes;
}

std::vector<std::string> ManagerHost::list(const std::string& folder) const {
  return ask_({.verb = Verb::list, .words = folder}).names;
}

void ManagerHost::stage(const FileSet& files) const { ask_({Verb::stage, files}); }

void ManagerHost::install(const FileSet& files) const { ask_({Verb::install, files}); }

std::string ManagerHost::keep(const FileSet& files, const std::string& start_of_path) const {
  return ask_({Verb::keep, files, start_of_path}).names.at(0);
}

bool ManagerHost::hang_up(const ManagerProcess& process) const {
  return ask_({.verb = Verb::hang_up, .process = process}).status == 0U;
}

std::optional<int> ManagerHost::run(const std::string& command,
                                    std::chrono::nanoseconds patience) const {
  return ask_({.verb = Verb::run, .words = command, .patience = patience}).status;
}

}  // namespace ibwarden::rollout
