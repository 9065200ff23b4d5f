#pragma once

#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/os/error.hpp"

// An earlier reading of a fabric, against which counters become rates.
namespace ibwarden::audit {

// Throws Error if the baseline is of another fabric, or of a later time.
void check_baseline(const Snapshot& baseline, const FilePlace& where, const Snapshot& snapshot);

// For the two readings of --sample. The first reading's gaps make the result incomplete too, so
// they are copied into the second.
void add_gaps_of_first_reading(const Snapshot& first, Snapshot& second);

}  // namespace ibwarden::audit
