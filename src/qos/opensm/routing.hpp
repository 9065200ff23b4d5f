#pragma once

#include "ibwarden/qos/opensm/options.hpp"

namespace ibwarden::qos::opensm {

// Whether `routing_engine` has an engine that only NVIDIA's OpenSM offers.
bool names_nvidias_engine(const Options& options);

}  // namespace ibwarden::qos::opensm
