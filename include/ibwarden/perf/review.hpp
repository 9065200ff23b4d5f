#pragma once

#include "ibwarden/perf/result.hpp"

namespace ibwarden::perf {

// A table of the results, what the rules of thumb say of them, and, if there is a baseline, which
// are worse than it by more than the tolerance, a part from 0 to 1.
// `switches` is how many the path crosses, if that is known.
Report review(const Session& session, const Session* baseline, double tolerance,
              std::optional<unsigned> switches = std::nullopt);

// How much better `result` is than `before`, as a fraction of `before`. Negative if it is worse.
double gain_over(const Result& result, const Result& before);

// A curve for each test that ran at several sizes, and the spread of the smallest size's latency.
std::vector<Chart> charts_of(const Session& session, const Session* baseline, double tolerance);

}  // namespace ibwarden::perf
