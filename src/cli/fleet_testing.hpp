#pragma once

#include "arguments.hpp"
#include "command.hpp"
#include "ibwarden/fleet/campaign.hpp"

// What `verify --hosts` and `perf scan` have in common.
namespace ibwarden::cli {

// --hosts, and the other options that only a test of many hosts takes.
Options fleet_options();

// --hosts, or else the nodes of the Slurm job that this runs in.
std::optional<std::string> host_list_from(const Arguments& arguments);

// Plans, simulates or runs it, as the options ask, and prints the report. The command also has
// --from, --yes, --output, and the simulation's, the launcher's and the access options.
int test_fleet(const Arguments& arguments, fleet::Order order);

}  // namespace ibwarden::cli
