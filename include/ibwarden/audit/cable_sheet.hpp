#pragma once

#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/os/output.hpp"

namespace ibwarden::audit {

// A sheet for the technician, in CSV: one row for each cable that has a warning or an error, sorted
// by device and port. The baseline, which may be null, supplies the details of cables that are
// gone. Returns a line for each thing in the report that has no row, which the caller must pass on.
std::vector<std::string> write_cable_sheet(os::Output& out, const Report& report,
                                           const Snapshot& snapshot, const Snapshot* baseline);

}  // namespace ibwarden::audit
