#pragma once

#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/os/error.hpp"

// An earlier reading of a fabric, against which counters become rates.
namespace ibwarden::audit {

// Throws Error if the baseline is of another fabric, or of a later time.
void check_baseline(const Snapshot& baseline, const FilePlace& where, const Snapshot& snapshot);

// Of two readings that were taken as one sample. What the first missed was asked for too.
void add_gaps_of_first_reading(const Snapshot& first, Snapshot& second);

}  // namespace ibwarden::audit
