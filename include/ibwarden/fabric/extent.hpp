#pragma once

#include <optional>

#include "ibwarden/fabric/snapshot.hpp"

namespace ibwarden {

// A scan can get an answer to every request and still not show one whole fabric: the local link
// may be down, or a file may hold the dumps of two subnets. Returns a gap that says so, or nothing.
// It also returns nothing for a snapshot that has gaps already, since those may be the cause.
std::optional<Gap> gap_in_extent(const Snapshot& snapshot);

}  // namespace ibwarden
