#pragma once

#include "arguments.hpp"
#include "command.hpp"
#include "ibwarden/verify/simulation.hpp"

namespace ibwarden::cli {

// --simulate, --seed and --slow.
Options simulation_options();

struct Simulated {
  Snapshot snapshot;
  verify::Simulation simulation;
};

// Reads --from, or else the fabric and the tables on the hosts' routes.
Simulated simulation_from(const Arguments& arguments);

}  // namespace ibwarden::cli
