// Preloaded, it kills the program just before the step that KILL_AT_STEP counts, from 1. A step is
// a rename, the removal of a rollout's note, or the start of a process.
// The program's children are spared.

#include <dlfcn.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>

namespace {

pid_t program = 0;
int steps_left = 0;

__attribute__((constructor)) void read_step() {
  const char* step = std::getenv("KILL_AT_STEP");
  steps_left = step != nullptr ? std::stoi(step) : 0;
  program = getpid();
  unsetenv("KILL_AT_STEP");
}

void count_step() {
  if (getpid() == program && --steps_left == 0) raise(SIGKILL);
}

template <typename Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int rename(const char* from, const char* to) noexcept {
  count_step();
  return real<int(const char*, const char*)>("rename")(from, to);
}

int unlink(const char* path) noexcept {
  if (std::string(path).ends_with("unfinished")) count_step();
  return real<int(const char*)>("unlink")(path);
}

pid_t fork() noexcept {
  count_step();
  return real<pid_t()>("fork")();
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
