#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace ibwarden::verify {

// Which nodes a step can have. srun refuses a whole step, or queues it, for one that it cannot.
class SlurmNodes {
 public:
  // Asks sinfo, and squeue within an allocation. What they do not tell in time rules out no node.
  explicit SlurmNodes(std::chrono::nanoseconds patience);

  // It follows the host's name in a sentence, and is empty if nothing is known against the host.
  std::string why_unusable(const std::string& host) const;

 private:
  std::map<std::string, std::string> states_;
  std::optional<std::set<std::string>> allocated_;
};

}  // namespace ibwarden::verify
