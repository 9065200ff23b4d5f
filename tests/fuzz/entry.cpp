// What libFuzzer calls. IBWARDEN_FUZZ names the target; without it, the names are listed.
#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "ibwarden/os/files.hpp"
#include "target.hpp"

namespace {

ibwarden::fuzz::Target chosen;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  using namespace ibwarden;
  std::vector<fuzz::Target> targets = fuzz::fabric_targets();
  std::ranges::copy(fuzz::file_targets(), std::back_inserter(targets));
  std::ranges::copy(fuzz::peer_targets(), std::back_inserter(targets));
  std::ranges::copy(fuzz::mad_targets(), std::back_inserter(targets));
  const char* name = std::getenv("IBWARDEN_FUZZ");
  const auto found = std::ranges::find(targets, name != nullptr ? name : "", &fuzz::Target::name);
  if (found == targets.end()) {
    for (const fuzz::Target& target : targets) fmt::print("{}\n", target.name);
    std::exit(name == nullptr ? 0 : 2);
  }
  chosen = *found;
  std::signal(SIGPIPE, SIG_IGN);
  if (const char* folder = std::getenv("IBWARDEN_FUZZ_SEEDS")) {
    unsigned count = 0;
    for (const std::string& seed : chosen.seeds()) {
      // A seed that is refused would lead nowhere, so here an Error ends the run.
      chosen.run(seed);
      os::replace_file(fmt::format("{}/seed-{}", folder, ++count), seed);
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  ibwarden::fuzz::attempt([&] { chosen.run({data, size}); });
  return 0;
}
