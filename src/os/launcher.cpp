#include "ibwarden/os/launcher.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <thread>

#include "ibwarden/os/error.hpp"
#include "ibwarden/os/line_channel.hpp"

namespace ibwarden::os {
namespace {

// ssh hands its command to the remote user's shell as one line.
std::string remote_command_line(const std::vector<std::string>& command) {
  std::string line = "exec";
  for (const std::string& word : command) {
    line += " '";
    for (const char letter : word) line += letter == '\'' ? "'\\''" : std::string(1, letter);
    line += "'";
  }
  return line;
}

// These variables make srun label, redirect or echo a task's streams, and no option undoes them.
std::vector<std::string> plain_srun(std::vector<const char*> unwanted = {}) {
  std::vector<std::string> words;
  unwanted.insert(unwanted.end(), {"SLURM_LABELIO", "SLURM_UNBUFFEREDIO", "SLURM_STDINMODE",
                                   "SLURM_STDOUTMODE", "SLURM_STDERRMODE"});
  for (const char* name : unwanted) {
    if (std::getenv(name) != nullptr) words.insert(words.end(), {"-u", name});
  }
  if (!words.empty()) words.insert(words.begin(), "env");
  words.emplace_back("srun");
  return words;
}

// Linux limits one argument to 128 KiB, which ten thousand names would exceed. So write
// gpu[001,002], not gpu001,gpu002.
std::string node_list_of(const std::vector<std::string>& nodes) {
  constexpr std::size_t kMostDigits = 9;
  std::map<std::pair<std::string, std::size_t>, std::string> numbers;  // by stem and width
  for (const std::string& node : nodes) {
    std::size_t stem = node.find_last_not_of("0123456789") + 1;
    if (stem == 0 || node.size() - stem > kMostDigits) stem = node.size();
    std::string& its = numbers[{node.substr(0, stem), node.size() - stem}];
    its += (its.empty() ? "" : ",") + node.substr(stem);
  }
  std::string list;
  for (const auto& [group, its] : numbers) {
    list += (list.empty() ? "" : ",") + group.first + (its.empty() ? "" : "[" + its + "]");
  }
  return list;
}

std::optional<int> status_within(Process& process, std::chrono::nanoseconds timeout) {
  const auto end = Clock::now() + timeout;
  for (std::chrono::microseconds nap{100}; !process.poll() && Clock::now() < end;) {
    std::this_thread::sleep_for(nap);
    nap = std::min<std::chrono::microseconds>(2 * nap, std::chrono::milliseconds(5));
  }
  return process.poll();
}

}  // namespace

std::vector<std::string> Launcher::words_for(const std::string& host,
                                             const std::vector<std::string>& command) const {
  check_host_name(host);
  if (kind == Kind::local) return command;
  std::vector<std::string> words =
      kind == Kind::srun ? plain_srun() : std::vector<std::string>{"ssh"};
  const auto add = [&](const std::vector<std::string>& more) {
    words.insert(words.end(), more.begin(), more.end());
  };
  // The user's options must win: ssh keeps the first value of each, and srun the last.
  if (kind == Kind::ssh) {
    add(options);
    // As scp does, it leaves out what ssh_config asks of a login.
    add({"-T", "-x", "-oBatchMode=yes", "-oConnectTimeout=10", "-oRemoteCommand=none",
         "-oClearAllForwardings=yes", "--", host, remote_command_line(command)});
  } else {
    add({"--nodes=1", "--ntasks=1", "--overlap", "--cpu-bind=none", "--mpi=none",
         "--job-name=ibwarden"});
    add(options);
    add({"--nodelist=" + host, "--"});
    add(command);
  }
  return words;
}

std::vector<std::string> Launcher::words_for_step(const std::vector<std::string>& nodes,
                                                  const std::vector<std::string>& command) const {
  for (const std::string& node : nodes) check_host_name(node);
  // A step has all of its allocation's CPUs on a node, unless one of these asks for fewer.
  std::vector<std::string> words =
      plain_srun({"SLURM_EXACT", "SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK"});
  const std::string count = std::to_string(nodes.size());
  words.insert(words.end(), {"--nodes=" + count, "--ntasks=" + count, "--ntasks-per-node=1",
                             "--overlap", "--cpu-bind=none", "--mpi=none", "--job-name=ibwarden",
                             "--no-kill", "--kill-on-bad-exit=0", "--wait=0"});
  words.insert(words.end(), options.begin(), options.end());
  words.insert(words.end(), {"--label", "--nodelist=" + node_list_of(nodes), "--"});
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

std::string to_string(Launcher::Kind kind) {
  return kind == Launcher::Kind::ssh ? "ssh" : kind == Launcher::Kind::srun ? "srun" : "local";
}

std::optional<Launcher::Kind> parse_launcher(std::string_view name) {
  for (const auto kind : {Launcher::Kind::local, Launcher::Kind::ssh, Launcher::Kind::srun}) {
    if (name == to_string(kind)) return kind;
  }
  return std::nullopt;
}

void check_host_name(const std::string& host) {
  constexpr std::size_t kLongestName = 255;
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("._-:@").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (host.empty() || host.size() > kLongestName || host.starts_with('-') || host.ends_with('@') ||
      host.find("@-") != std::string::npos || !std::ranges::all_of(host, allowed)) {
    throw Error("'" + host.substr(0, kLongestName) + "' is not a host name",
                "give one name or address, of letters, digits, '.', '_' and '-', that does not "
                "start with '-'");
  }
}

std::string own_program() {
  std::error_code failure;
  const auto path = std::filesystem::read_symlink("/proc/self/exe", failure);
  if (failure) throw file_error("/proc/self/exe", "read", failure.value());
  return path;
}

std::string own_host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

RemoteProcess::RemoteProcess(const std::vector<std::string>& words)
    : process_({.argv = words,
                .input = input_.read_end.get(),
                .output = output_.write_end.get(),
                .errors = errors_.write_end.get(),
                .own_group = true}) {
  input_.read_end.close();
  output_.write_end.close();
  errors_.write_end.close();
}

const std::string& RemoteProcess::errors() {
  constexpr std::size_t kKept = 1024;
  std::array<char, 65536> bytes;
  if (wait_for_input({errors_.read_end.get()}, {})) {
    const ssize_t count = read(errors_.read_end.get(), bytes.data(), bytes.size());
    last_errors_.append(bytes.data(), std::max<ssize_t>(count, 0));
    last_errors_.erase(0, last_errors_.size() - std::min(last_errors_.size(), kKept));
  }
  return last_errors_;
}

std::optional<int> RemoteProcess::finish(std::chrono::nanoseconds timeout) {
  close_input();
  if (const auto status = status_within(process_, timeout)) return status;
  finish_all({this}, {});
  return std::nullopt;
}

void RemoteProcess::finish_all(const std::vector<RemoteProcess*>& all,
                               std::chrono::nanoseconds timeout) {
  const auto await_all = [&](std::chrono::nanoseconds time) {
    const auto end = Clock::now() + time;
    for (RemoteProcess* one : all) status_within(one->process_, end - Clock::now());
  };
  for (RemoteProcess* one : all) one->close_input();
  await_all(timeout);
  for (RemoteProcess* one : all) one->terminate();
  await_all(std::chrono::milliseconds(500));
}

// On SIGTERM srun cancels its job; after SIGKILL, Slurm would have to find that out.
void RemoteProcess::terminate() { process_.signal(SIGTERM); }

}  // namespace ibwarden::os
