#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ibwarden/lab/twin.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/os/process.hpp"

namespace ibwarden::lab {

// A twin running in ibsim, for as long as this object lives. Each step throws Error if it fails.
class Simulation {
 public:
  explicit Simulation(const Twin& twin);

  // Returns when OpenSM has brought the subnet up. Whatever its file says, it keeps its log, cache
  // and dumps in the simulation's folder. Without a file it runs with its defaults.
  void start_manager(const std::optional<std::string>& opensm_conf);

  // Runs a program attached to the subnet, and returns its exit status.
  int run(const std::vector<std::string>& command) const;

 private:
  os::ScratchFolder folder_;
  Guid local_port_;
  std::vector<std::pair<std::string, std::string>> client_environment_;
  std::optional<os::Process> simulator_;
  std::optional<os::Process> manager_;
};

}  // namespace ibwarden::lab
