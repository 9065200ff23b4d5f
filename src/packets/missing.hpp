#pragma once

#include <string_view>

#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/os/error.hpp"

namespace ibwarden::packets {

// The error for something of a port, or with port 0 of a switch, that the model cannot do without.
Error missing(const Snapshot& snapshot, std::string_view what, PortRef port);

}  // namespace ibwarden::packets
