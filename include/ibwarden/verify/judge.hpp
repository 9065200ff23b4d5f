#pragma once

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/verify/record.hpp"

namespace ibwarden::verify {

// Fail needs one sound phase that breaks a promise. Pass needs every phase to be there, to be
// sound, and to keep every promise. All else is inconclusive. A sweep of SLs gets no verdict.
Report judge(const Record& record);

}  // namespace ibwarden::verify
