#include "ibwarden/rollout/manager_process.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "ibwarden/os/input.hpp"
#include "ibwarden/os/process.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "managers/command_line.hpp"

namespace ibwarden::rollout {
namespace {

namespace fs = std::filesystem;

// Empty if the process has ended, or belongs to another user.
std::string kernel_text(const fs::path& path) {
  try {
    return os::read_bytes(path, 64 * os::kMiB);
  } catch (const Error&) {
    return "";
  }
}

std::string link_target(const fs::path& link) {
  std::error_code hidden;
  return fs::read_symlink(link, hidden);
}

std::vector<std::string> words_of(const std::string& bytes) {
  const std::vector<std::string_view> words = text::split(bytes, '\0');
  return {words.begin(), words.end() - (words.empty() || !words.back().empty() ? 0 : 1)};
}

std::string simulator_of(std::string_view preloaded, std::string_view socket) {
  if (preloaded.find("umad2sim") == std::string_view::npos) return "";
  return socket.empty() ? "sim" : std::string(socket);
}

std::string variable_in(const std::vector<std::string>& environment, const std::string& name) {
  for (const std::string& entry : environment) {
    if (entry.starts_with(name + "=")) return entry.substr(name.size() + 1);
  }
  return "";
}

// OpenSM's configuration folder is chosen when it is built, so only the program itself knows it.
std::string folder_built_into(const fs::path& process) {
  std::string program = kernel_text(process / "exe");
  if (program.empty()) program = kernel_text(os::find_program("opensm").value_or(""));
  for (const std::string_view piece : text::split(program, '\0')) {
    if (piece.starts_with('/') && piece.ends_with("/opensm.conf") &&
        piece.find(' ') == std::string_view::npos) {
      return fs::path(piece).parent_path();
    }
  }
  return std::string(qos::opensm::kUsualFolder);
}

// An OpenSM that was started by hand is in a login session's unit, which cannot be used to restart
// it.
std::string unit_of(const fs::path& process) {
  const std::string groups = kernel_text(process / "cgroup");
  for (const std::string_view line : text::split(groups, '\n')) {
    for (const std::string_view name : text::split(line, '/')) {
      const bool is_for_it =
          name.find("opensm") != std::string_view::npos || name.starts_with("ufm");
      if (is_for_it && name.ends_with(".service")) return std::string(name);
    }
  }
  return "";
}

// The low half of the first GID in a port's folder of sysfs.
std::optional<Guid> guid_at(const fs::path& port) {
  std::string gid = kernel_text(port / "gids/0");
  std::erase_if(gid, [](char c) { return c == ':' || c == '\n'; });
  if (gid.size() != 32) return std::nullopt;
  return Guid{std::strtoull(gid.c_str() + 16, nullptr, 16)};
}

// A manager holds its port's issm device open.
std::optional<Guid> port_held_by(const fs::path& process, const fs::path& sys) {
  std::error_code hidden;
  for (const auto& descriptor : fs::directory_iterator(process / "fd", hidden)) {
    const fs::path device = link_target(descriptor);
    if (!device.filename().string().starts_with("issm")) continue;
    const fs::path about = sys / "class/infiniband_mad" / device.filename();
    const std::string adapter = kernel_text(about / "ibdev");
    const std::string port = kernel_text(about / "port");
    return guid_at(sys / "class/infiniband" / text::trim(adapter) / "ports" / text::trim(port));
  }
  return std::nullopt;
}

// ibsim's library gives each client a sysfs of its own, with one port.
std::optional<Guid> simulated_port_of(const fs::path& process) {
  const fs::path ports = process / "cwd" / ("sys-" + process.filename().string()) /
                         "sys/class/infiniband/ibsim0/ports";
  std::error_code hidden;
  for (const auto& port : fs::directory_iterator(ports, hidden)) {
    if (const auto guid = guid_at(port)) return guid;
  }
  return std::nullopt;
}

bool sees_other_files(const fs::path& process, const fs::path& opensm_conf) {
  const fs::path folder = opensm_conf.parent_path();
  const fs::path as_it_sees = process / "root" / folder.relative_path();
  std::error_code hidden;
  return fs::exists(as_it_sees, hidden) && !fs::equivalent(as_it_sees, folder, hidden);
}

std::uint64_t start_time_of(const fs::path& process) {
  constexpr std::size_t kPlaceAfterName = 20;
  const std::string status = kernel_text(process / "stat");
  const auto fields = text::split(std::string_view(status).substr(status.rfind(')') + 1), ' ');
  if (fields.size() <= kPlaceAfterName) return 0;
  return text::parse_unsigned(fields[kPlaceAfterName]).value_or(0);
}

std::optional<ManagerProcess> manager_at(const fs::path& process, const KernelFolders& kernel) {
  const auto pid = text::parse_unsigned(process.filename().string());
  if (!pid || kernel_text(process / "comm") != "opensm\n") return std::nullopt;
  const std::vector<std::string> words = words_of(kernel_text(process / "cmdline"));
  if (words.empty()) return std::nullopt;  // it has ended, and its parent has not noticed
  const std::string folder = link_target(process / "cwd");
  OpensmCommandLine line = read_command_line(words, folder.empty() ? "/" : folder);
  const std::vector<std::string> environment = words_of(kernel_text(process / "environ"));
  ManagerProcess manager{.pid = static_cast<unsigned>(*pid),
                         .started = start_time_of(process),
                         .startup = {std::move(line.settings), folder_built_into(process)},
                         .unit = unit_of(process),
                         .simulator = simulator_of(variable_in(environment, "LD_PRELOAD"),
                                                   variable_in(environment, "IBSIM_SOCKNAME"))};
  manager.opensm_conf = line.opensm_conf.value_or(manager.startup.folder + "/opensm.conf");
  manager.port =
      manager.simulator.empty() ? port_held_by(process, kernel.sys) : simulated_port_of(process);
  if (!manager.port) manager.port = line.port;
  manager.confined = sees_other_files(process, manager.opensm_conf);
  manager.of_ufm = is_ufm_path(manager.opensm_conf) || is_ufm_path(words.front()) ||
                   manager.unit.starts_with("ufm");
  return manager;
}

std::string_view own_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

std::vector<ManagerProcess> find_manager_processes(const KernelFolders& kernel) {
  std::vector<ManagerProcess> found;
  std::error_code hidden;
  for (const auto& entry : fs::directory_iterator(kernel.proc, hidden)) {
    if (auto manager = manager_at(entry, kernel)) found.push_back(std::move(*manager));
  }
  std::ranges::sort(found, {}, &ManagerProcess::pid);
  return found;
}

std::string own_simulator() {
  return simulator_of(own_variable("LD_PRELOAD"), own_variable("IBSIM_SOCKNAME"));
}

bool is_in_lab() { return !own_variable("IBWARDEN_LAB").empty(); }

qos::opensm::Startup startup_on(const std::string& opensm_conf) {
  std::optional<qos::opensm::Startup> startup;
  for (const ManagerProcess& process : find_manager_processes()) {
    if (process.simulator != own_simulator() || process.confined) continue;
    if (!is_same_path(process.opensm_conf, opensm_conf)) continue;
    if (startup && *startup != process.startup) return {};
    startup = process.startup;
  }
  return startup.value_or(qos::opensm::Startup());
}

bool is_same_path(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return a == b || fs::weakly_canonical(fs::absolute(a, ignored), ignored) ==
                       fs::weakly_canonical(fs::absolute(b, ignored), ignored);
}

bool is_ufm_path(const std::string& path) { return path.starts_with("/opt/ufm/"); }

}  // namespace ibwarden::rollout
