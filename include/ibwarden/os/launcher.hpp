#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/os/process.hpp"

namespace ibwarden::os {

// How to run a program on a named host.
struct Launcher {
  enum class Kind { local, ssh, srun };

  Kind kind = Kind::ssh;
  std::vector<std::string> options;  // further words for ssh or srun

  // The words to run here, so that `command` runs on `host` with its words unchanged.
  // Throws Error unless the host passes check_host_name().
  std::vector<std::string> words_for(const std::string& host,
                                     const std::vector<std::string>& command) const;
  // The same for one step of srun, with one task on each node. What becomes of one task does not
  // end the others, and each line of output starts with its task's number and a colon.
  std::vector<std::string> words_for_step(const std::vector<std::string>& nodes,
                                          const std::vector<std::string>& command) const;
};

std::string to_string(Launcher::Kind kind);
std::optional<Launcher::Kind> parse_launcher(std::string_view name);

// Throws Error unless the text is one name or address, perhaps after "user@". So ssh cannot take it
// for an option, srun for a file or a list, or the shell of a ProxyCommand for anything at all.
void check_host_name(const std::string& host);

// The absolute path of the running program, and this machine's name.
std::string own_program();
std::string own_host_name();

// A program on a host, with pipes to its standard streams. The launcher is killed when this object
// or this process ends. The program then sees the end of its input, and must exit.
class RemoteProcess {
 public:
  RemoteProcess(const Launcher& launcher, const std::string& host,
                const std::vector<std::string>& command)
      : RemoteProcess(launcher.words_for(host, command)) {}
  explicit RemoteProcess(const std::vector<std::string>& words);

  int input() const { return input_.write_end.get(); }
  int output() const { return output_.read_end.get(); }
  void close_input() { input_.write_end.close(); }

  void close_output() { output_.read_end.close(); }
  // For a caller that reads it all, and then does not call errors().
  int error_stream() const { return errors_.read_end.get(); }

  // Takes what has arrived on standard error, and returns the last of it. It never waits. Call it
  // now and then, or a talkative program blocks.
  const std::string& errors();

  // Closes its input, and gives its status if it ends in time; if not, asks the launcher to stop.
  std::optional<int> finish(std::chrono::nanoseconds timeout);
  // Like finish() for many processes, which share one timeout.
  static void finish_all(const std::vector<RemoteProcess*>& all, std::chrono::nanoseconds timeout);
  // Asks the launcher to stop, and does not wait.
  void terminate();

 private:
  Pipe input_ = make_pipe();
  Pipe output_ = make_pipe();
  Pipe errors_ = make_pipe();
  Process process_;
  std::string last_errors_;
};

}  // namespace ibwarden::os
