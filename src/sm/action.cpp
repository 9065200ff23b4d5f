#include "ibwarden/sm/action.hpp"

#include <fcntl.h>

#include <csignal>
#include <memory>
#include <thread>

#include "ibwarden/os/error.hpp"
#include "ibwarden/os/process.hpp"

namespace ibwarden::sm {
namespace {

using HeldProcess = std::shared_ptr<std::optional<os::Process>>;

Action action_running(const std::string& command, os::ProcessOptions options,
                      const HeldProcess& process) {
  options.output = STDERR_FILENO;
  const auto start = [process, options]() mutable {
    const os::Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
    if (nothing.get() < 0) throw file_error("/dev/null", "read", errno);
    options.input = nothing.get();
    process->emplace(options);
  };
  return {command, start, [process] { return *process ? (*process)->poll() : std::nullopt; }};
}

}  // namespace

Action stoppable_command(const std::string& command) {
  const auto process = std::make_shared<std::optional<os::Process>>();
  Action action =
      action_running(command, {.argv = {"/bin/sh", "-c", command}, .own_group = true}, process);
  action.stop = [process] {
    if (!*process) return;
    (*process)->signal(SIGTERM);
    // A plain sleep, since this runs after Ctrl-C too.
    for (int waits = 0; waits < 50 && !(*process)->poll(); ++waits) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    process->reset();
  };
  return action;
}

// When ibwarden dies, only the outer shell dies with it. That shell exists to pass on the inner
// shell's exit status.
Action lasting_command(const std::string& command, const Environment& environment) {
  return action_running(
      command,
      {.argv = {"/bin/sh", "-c", R"(trap '' INT HUP; /bin/sh -c "$1"; exit $?)", "sh", command},
       .environment = environment},
      std::make_shared<std::optional<os::Process>>());
}

}  // namespace ibwarden::sm
