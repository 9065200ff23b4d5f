#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ibwarden/audit/audit.hpp"
#include "ibwarden/audit/waivers.hpp"

namespace ibwarden::audit {

// Both are lists, as docs/reference/names.md has them.
struct JobLists {
  std::string hosts;
  std::optional<std::string> to;  // without it, the hosts talk among themselves
};

struct Review {
  // Reports only the faults that concern these hosts, and which hosts each fault hurts.
  std::optional<JobLists> job;
  // Says what is fixed, still bad and new since Options::baseline.
  bool compare = false;
  std::vector<Waiver> waivers;
};

// Runs audit(), and then applies the job's hosts, the baseline and the waivers to its findings.
// Throws Error for a list that cannot be read.
Report review(const Snapshot& snapshot, const Options& options, const Review& asked);

}  // namespace ibwarden::audit
