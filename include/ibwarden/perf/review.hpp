#pragma once

#include "ibwarden/perf/result.hpp"

namespace ibwarden::perf {

// A table of the results, what the rules of thumb say of them, and, if there is a baseline, which
// are worse than it by more than the tolerance, a part from 0 to 1.
Report review(const Session& session, const Session* baseline, double tolerance);

}  // namespace ibwarden::perf
