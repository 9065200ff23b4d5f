#pragma once

#include "routes/dependencies.hpp"

namespace ibwarden::audit::routes {

// One finding for each set of switches that holds a credit loop, with one cycle of it.
// Returns how many of them are more than information.
std::size_t report_credit_loops(const Network& network, const Turns& turns, Report& report);

}  // namespace ibwarden::audit::routes
