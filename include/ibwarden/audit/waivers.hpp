#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/os/input.hpp"

namespace ibwarden::audit {

// A known fault that is not to be reported for a while.
struct Waiver {
  FilePlace where;
  std::string rule;  // a rule, or a family such as "link"; empty for all
  std::string node;  // as docs/reference/names.md has it; empty for anywhere
  std::optional<PortNumber> port;
  std::string reason;
  std::chrono::sys_days last_day;  // in UTC
  bool port_is_by_cage = false;    // so it means nothing on a switch without cages

  bool operator==(const Waiver&) const = default;
};

inline constexpr std::size_t kLargestWaiverFile = 4 * os::kMiB;
inline constexpr std::size_t kMostWaivers = 10'000;
inline constexpr std::size_t kMostWaiverPatterns = 200;  // each is tried on every place

// A table with the columns rule, node, port, reason and expires. Throws Error with each bad row.
std::vector<Waiver> read_waivers(os::TextInput& input, const std::vector<Rule>& known_rules);

// Takes the waived places out of the findings, and drops a finding that has none left. Either end
// of a cable waives it. Each waiver becomes a piece of information: applied, expired or unused.
// What a scan could not see cannot be waived.
void apply_waivers(Report& report, const Fabric& fabric, const std::vector<Waiver>& waivers,
                   std::chrono::system_clock::time_point now = std::chrono::system_clock::now());

}  // namespace ibwarden::audit
