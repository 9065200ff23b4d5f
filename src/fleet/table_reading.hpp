#pragma once

#include "ibwarden/fleet/record.hpp"
#include "ibwarden/rounds/map.hpp"

namespace ibwarden::fleet {

// Holds each port's tables, for every input, to the promises of an experiment's record.
void read_tables(const rounds::Map& map, const Snapshot& snapshot, const verify::Record& promised,
                 Record& record);

}  // namespace ibwarden::fleet
