#include "ibwarden/os/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <sstream>
#include <string_view>

#include "ibwarden/os/clock.hpp"
#include "ibwarden/os/error.hpp"
#include "ibwarden/os/signals.hpp"

namespace ibwarden::os {
namespace {

std::vector<std::string> environment_of(const ProcessOptions& options) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  for (const auto& [name, value] : options.environment) {
    const std::string start = name + "=";
    std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(start); });
    entries.push_back(start + value);
  }
  return entries;
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Runs between fork and exec, so it must not allocate.
[[noreturn]] void become(const ProcessOptions& options, char** argv, char** environment,
                         pid_t parent, int failure_pipe) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(127);
  if (options.own_group) setpgid(0, 0);
  std::signal(SIGPIPE, SIG_DFL);
  std::signal(SIGXFSZ, SIG_DFL);
  if (dup2(options.input, STDIN_FILENO) >= 0 && dup2(options.output, STDOUT_FILENO) >= 0 &&
      dup2(options.errors, STDERR_FILENO) >= 0 &&
      (options.folder.empty() || chdir(options.folder.c_str()) == 0)) {
    execvpe(argv[0], argv, environment);
  }
  const int error = errno;
  [[maybe_unused]] const ssize_t ignored = write(failure_pipe, &error, sizeof error);
  _exit(127);
}

void reap(pid_t pid) {
  while (waitpid(pid, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw file_error("", "make a pipe", errno);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Process::Process(const ProcessOptions& options) : own_group_(options.own_group) {
  unwind_on_signals();
  std::vector<std::string> words = options.argv;
  std::vector<std::string> entries = environment_of(options);
  std::vector<char*> argv = c_strings(words);
  std::vector<char*> environment = c_strings(entries);
  Pipe failure = make_pipe();
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) throw file_error(words.front(), "run", errno);
  if (pid_ == 0) become(options, argv.data(), environment.data(), parent, failure.write_end.get());
  failure.write_end.close();
  int error = 0;
  while (read(failure.read_end.get(), &error, sizeof error) < 0 && errno == EINTR) {
  }
  if (error == 0) return;
  reap(pid_);
  throw file_error(words.front(), "run", error);
}

Process::Process(Process&& other) noexcept
    : pid_(std::exchange(other.pid_, -1)), own_group_(other.own_group_), status_(other.status_) {}

Process::~Process() {
  if (pid_ < 0 || status_) return;
  signal(SIGKILL);
  reap(pid_);
}

void Process::signal(int number) const {
  if (pid_ > 0 && !status_) kill(own_group_ ? -pid_ : pid_, number);
}

std::optional<int> Process::poll() {
  int status = 0;
  if (pid_ > 0 && !status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return status_;
}

std::optional<int> Process::wait_for(std::chrono::nanoseconds timeout) {
  const auto end = Clock::now() + timeout;
  while (!poll() && Clock::now() < end) sleep_for(std::chrono::milliseconds(5));
  return status_;
}

int Process::wait() {
  while (!wait_for(std::chrono::hours(1))) {
  }
  return *status_;
}

std::optional<int> run_shell(const std::string& command, std::chrono::nanoseconds patience) {
  // At a terminal it stays in our group, so that sudo or ssh can ask for a password.
  Process shell({.argv = {"/bin/sh", "-c", command},
                 .output = STDERR_FILENO,
                 .own_group = isatty(STDIN_FILENO) == 0});
  return shell.wait_for(patience);
}

std::optional<std::string> find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(std::string(path != nullptr ? path : "/usr/bin") + ":/usr/sbin:/sbin");
  for (std::string candidate; std::getline(folders, candidate, ':');) {
    if (candidate.empty()) continue;
    candidate.append("/").append(name);
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

}  // namespace ibwarden::os
