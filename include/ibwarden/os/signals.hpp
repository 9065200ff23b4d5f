#pragma once

#include <chrono>
#include <exception>

namespace ibwarden::os {

// Thrown after Ctrl-C, SIGTERM or SIGHUP, so that destructors and rollbacks run.
struct Interrupted : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

// From here on those signals end the process at once, with exit status 3, and a closed pipe is the
// error EPIPE. That suits work on files, however long it computes.
void catch_signals();

// For the rest of the process, they instead set a flag and break system calls with EINTR, and a
// second of the same kind ends it. Whatever opens a device or starts a program calls this.
void unwind_on_signals();

// While one of these exists, a signal that would end the process at once is delayed.
class EndDelayed {
 public:
  EndDelayed();
  EndDelayed(const EndDelayed&) : EndDelayed() {}
  EndDelayed& operator=(const EndDelayed&) = delete;
  ~EndDelayed();
};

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
