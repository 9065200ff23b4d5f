#pragma once

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::audit {

// Runs every check that the snapshot has the data for, and lists the others as not checked.
Report audit(const Snapshot& snapshot);

}  // namespace ibwarden::audit
