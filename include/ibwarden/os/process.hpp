#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ibwarden/os/descriptor.hpp"

namespace ibwarden::os {

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};

Pipe make_pipe();

struct ProcessOptions {
  std::vector<std::string> argv;  // argv[0] is looked up in PATH; no shell sees any of it
  std::vector<std::pair<std::string, std::string>> environment;  // added to ours
  std::string folder;                                            // empty: ours
  int input = STDIN_FILENO;
  int output = STDOUT_FILENO;
  int errors = STDERR_FILENO;
  bool own_group = false;  // out of reach of the terminal's Ctrl-C, and signalled as a group
};

// A child that does not outlive this object, nor the thread that started it, even after SIGKILL.
class Process {
 public:
  // Throws Error if the program cannot be started.
  explicit Process(const ProcessOptions& options);
  Process(Process&& other) noexcept;
  Process& operator=(Process&&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void signal(int number) const;

  // The exit status, or 128 plus the signal, as a shell gives it; nothing while it runs.
  std::optional<int> poll();
  // These throw Interrupted.
  std::optional<int> wait_for(std::chrono::nanoseconds timeout);
  int wait();

 private:
  pid_t pid_ = -1;
  bool own_group_ = false;
  std::optional<int> status_;
};

// Runs a user's COMMAND option through `sh -c`, with its output on our standard error. If it
// has not ended within `patience`, it is killed, and there is no status.
std::optional<int> run_shell(const std::string& command, std::chrono::nanoseconds patience);

// The program's path, from PATH or the sbin folders that normal users' PATH lacks.
std::optional<std::string> find_program(const std::string& name);

}  // namespace ibwarden::os
