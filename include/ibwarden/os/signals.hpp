#pragma once

#include <chrono>
#include <exception>

namespace ibwarden::os {

// Thrown after Ctrl-C, SIGTERM or SIGHUP, so that destructors and rollbacks run.
struct Interrupted : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

// From here on those signals set a flag and break system calls with EINTR, and a closed pipe is
// the error EPIPE. A second signal of the same kind ends the process at once.
void catch_signals();

// Every loop that waits calls this.
void throw_if_interrupted();

// Sleeps, but throws Interrupted promptly.
void sleep_for(std::chrono::nanoseconds duration);

// While one of these lives, a signal that was already caught is hidden, so clean-up work can wait.
class InterruptionDeferred {
 public:
  InterruptionDeferred();
  InterruptionDeferred(const InterruptionDeferred&) = delete;
  InterruptionDeferred& operator=(const InterruptionDeferred&) = delete;
  ~InterruptionDeferred();

 private:
  int hidden_;
};

}  // namespace ibwarden::os
