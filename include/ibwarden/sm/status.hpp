#pragma once

#include <optional>
#include <set>
#include <vector>

#include "ibwarden/sm/connection.hpp"
#include "ibwarden/sm/files.hpp"

namespace ibwarden::sm {

// What only watching the managers for a while can tell.
struct Vitals {
  std::set<PortRef> active;  // managers whose activity count was seen to move
  Duration watched{};
  std::optional<bool> administrator_answers;  // absent unless there is one master to ask
};

// Returns as soon as the master's count has moved, and otherwise after `patience`.
Vitals read_vitals(const Connection& connection, const Snapshot& snapshot, Duration patience);

// Without vitals, as for a snapshot from a file, those are listed as not checked.
Report status(const Snapshot& snapshot, const std::optional<Vitals>& vitals,
              const std::vector<ManagerFiles>& files);

}  // namespace ibwarden::sm
