#pragma once

#include <memory>

#include "ibwarden/traffic/stall.hpp"
#include "ibwarden/verify/experiment.hpp"

namespace ibwarden::verify {

class Adapters;

// One light RC flow between two agents, which runs unattended until it is asked how it fared.
class SteadyFlow {
 public:
  // Uses only the experiment's first sender, receiver, launcher and addressing.
  // Returns once a message has arrived. Throws Error if none does.
  SteadyFlow(Experiment experiment, std::chrono::nanoseconds longest_life, const Log& log);
  SteadyFlow(const SteadyFlow&) = delete;
  SteadyFlow& operator=(const SteadyFlow&) = delete;
  ~SteadyFlow();

  // The sender, and then the receiver.
  const std::vector<Party>& parties() const;
  // Throws Error if an agent has died.
  traffic::StallResult finish();

 private:
  std::unique_ptr<Adapters> adapters_;
};

}  // namespace ibwarden::verify
