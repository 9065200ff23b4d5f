#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace ibwarden::verify {

// Which nodes a step can use. One unusable node makes srun refuse or queue the whole step.
class SlurmNodes {
 public:
  // Asks sinfo, and squeue within an allocation. If they do not answer in time, no node is ruled
  // out.
  explicit SlurmNodes(std::chrono::nanoseconds patience);

  // It follows the host's name in a sentence, and is empty if nothing is known against the host.
  std::string why_unusable(const std::string& host) const;

 private:
  std::map<std::string, std::string> states_;
  std::optional<std::set<std::string>> allocated_;
};

}  // namespace ibwarden::verify
