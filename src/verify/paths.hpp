#pragma once

#include <string>
#include <vector>

#include "ibwarden/verify/record.hpp"

namespace ibwarden::verify {

// Throws Error if the snapshot does not have the party's port, with its LID.
PortRef port_in(const Fabric& fabric, const Party& party);

// Each sender's ports to the receiver and back, or none if the snapshot cannot tell all the routes.
std::vector<Path> paths_of(const Record& record, const Snapshot& snapshot);

}  // namespace ibwarden::verify
