#pragma once

#include <vector>

#include "ibwarden/fleet/record.hpp"
#include "ibwarden/rounds/map.hpp"

namespace ibwarden::fleet {

// By port: whether something that bears on the test differs from the earlier snapshot, or only one
// of the two tells it. A new route counts only for a port that had none.
std::vector<bool> changed_ports(const rounds::Map& map, const Snapshot& earlier,
                                const Snapshot& now, Purpose purpose);

// By the end that is an adapter's, if there is one.
std::vector<std::string> lost_cables(const Snapshot& earlier, const Snapshot& now);

}  // namespace ibwarden::fleet
