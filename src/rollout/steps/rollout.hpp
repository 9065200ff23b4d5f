#pragma once

#include "plan.hpp"

namespace ibwarden::rollout {

struct Conclusion {
  Report report;
  std::optional<Snapshot> after;  // if it passed
};

// Describes a complete plan, and carries it out if the options say so.
Conclusion conclude(Plan& plan, const RolloutOptions& options, const Controls& controls);

}  // namespace ibwarden::rollout
