#pragma once

#include <optional>

#include "ibwarden/fabric/snapshot.hpp"

namespace ibwarden {

// The higher priority wins, and then the lower GUID.
bool outranks(const Manager& a, const Manager& b);

// The manager that answered as master, if exactly one did.
std::optional<Manager> sole_master(const Snapshot& snapshot);

// The master's port. Without a sole master, it is the port that has the local port's SM LID.
std::optional<PortRef> master_of(const Snapshot& snapshot);

}  // namespace ibwarden
