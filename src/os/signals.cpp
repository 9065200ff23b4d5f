#include "ibwarden/os/signals.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <string_view>
#include <thread>

#include "ibwarden/os/clock.hpp"

namespace ibwarden::os {
namespace {

std::atomic<int> caught{0};

std::atomic<bool> unwinds{false};
std::atomic<int> delays{0};

void end_if_due() {
  constexpr std::string_view kWords = "ibwarden: interrupted\n";
  constexpr int kStatus = 3;
  if (caught == 0 || unwinds || delays != 0) return;
  [[maybe_unused]] const ssize_t ignored = write(STDERR_FILENO, kWords.data(), kWords.size());
  _exit(kStatus);
}

void remember_signal(int signal) {
  caught = signal;
  end_if_due();
}

}  // namespace

void catch_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // under nohup
    action.sa_handler = remember_signal;
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    sigaction(signal, &action, nullptr);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on a file's size is then a full disk like any other
}

void unwind_on_signals() { unwinds = true; }

EndDelayed::EndDelayed() { ++delays; }

EndDelayed::~EndDelayed() {
  --delays;
  end_if_due();
}

void throw_if_interrupted() {
  if (caught != 0) throw Interrupted();
}

void sleep_for(std::chrono::nanoseconds duration) {
  constexpr std::chrono::nanoseconds kSlice = std::chrono::milliseconds(20);
  const auto end = Clock::now() + duration;
  for (auto now = Clock::now(); now < end; now = Clock::now()) {
    throw_if_interrupted();
    std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(end - now, kSlice));
  }
  throw_if_interrupted();
}

InterruptionDeferred::InterruptionDeferred() : hidden_(caught.exchange(0)) {}

InterruptionDeferred::~InterruptionDeferred() {
  if (hidden_ != 0) caught = hidden_;
}

}  // namespace ibwarden::os
