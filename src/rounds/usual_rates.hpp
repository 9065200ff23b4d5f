#pragma once

#include <vector>

#include "ibwarden/fabric/fabric.hpp"

namespace ibwarden::rounds {

// For each link, the rate of the fastest between devices of the same models, unless the link's own
// rate seems to be intended.
std::vector<double> usual_rates(const Fabric& fabric, const std::vector<Link>& links);

}  // namespace ibwarden::rounds
