#pragma once

#include <string>

namespace ibwarden::traffic {

// The PCIe slot that carries about this rate, such as "PCIe 3.0 x8". Empty if there is none.
std::string slot_that_carries(double bytes_per_second);

}  // namespace ibwarden::traffic
