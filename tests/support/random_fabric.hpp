#pragma once

#include "support/builder.hpp"

namespace ibwarden::testing {

// A connected fabric of no particular shape, the same for the same seed: switches "s0"... with
// parallel and looped cables, one- and two-port adapters "h0"..., routers, and mixed rates.
Builder random_fabric(unsigned seed);

// Each cable as "a/1 b/2 4xEDR", sorted: equal for two fabrics that are cabled alike.
std::vector<std::string> cables_of(const Fabric& fabric);

}  // namespace ibwarden::testing
