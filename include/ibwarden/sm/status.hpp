#pragma once

#include <optional>
#include <vector>

#include "ibwarden/sm/files.hpp"
#include "ibwarden/sweep/managers.hpp"

namespace ibwarden::sm {

// Without `liveness`, as for a snapshot from a file, whether the master works is not checked.
Report status(const Snapshot& snapshot, const std::optional<sweep::Liveness>& liveness,
              const std::vector<ManagerFiles>& files);

}  // namespace ibwarden::sm
