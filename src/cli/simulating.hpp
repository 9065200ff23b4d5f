#pragma once

#include "arguments.hpp"
#include "command.hpp"
#include "ibwarden/verify/simulation.hpp"

namespace ibwarden::cli {

// --simulate, --seed and --slow.
Options simulation_options();

// Throws Error if --seed or --slow comes without --simulate.
void require_the_model(const Arguments& arguments);
packets::Hardware hardware_from(const Arguments& arguments);
packets::Faults faults_from(const Fabric& fabric, const Arguments& arguments);

struct Simulated {
  Snapshot snapshot;
  verify::Simulation simulation;
};

// Reads --from, or else the fabric and the tables on the hosts' routes.
Simulated simulation_from(const Arguments& arguments);

}  // namespace ibwarden::cli
