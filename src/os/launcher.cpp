#include "ibwarden/os/launcher.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <filesystem>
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
std::vector<std::string> plain_srun() {
  std::vector<std::string> words;
  for (const char* name : {"SLURM_LABELIO", "SLURM_UNBUFFEREDIO", "SLURM_STDINMODE",
                           "SLURM_STDOUTMODE", "SLURM_STDERRMODE"}) {
    if (std::getenv(name) != nullptr) words.insert(words.end(), {"-u", name});
  }
  if (!words.empty()) words.insert(words.begin(), "env");
  words.emplace_back("srun");
  return words;
}

std::optional<int> status_within(Process& process, std::chrono::nanoseconds timeout) {
  const auto end = Clock::now() + timeout;
  while (!process.poll() && Clock::now() < end) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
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

RemoteProcess::RemoteProcess(const Launcher& launcher, const std::string& host,
                             const std::vector<std::string>& command)
    : process_({.argv = launcher.words_for(host, command),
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
  // On SIGTERM srun cancels its job; after SIGKILL, Slurm would have to find that out.
  process_.signal(SIGTERM);
  status_within(process_, std::chrono::milliseconds(500));
  return std::nullopt;
}

}  // namespace ibwarden::os
