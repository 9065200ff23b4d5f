#pragma once

#include "arguments.hpp"
#include "command.hpp"
#include "ibwarden/verify/experiment.hpp"

// The options of every command whose agents load links.
namespace ibwarden::cli {

// --link-rate, --gid-index, --pkey-index, --rdma-cm, --wait and --timeout.
Options loading_options();

// Reads loading_options(), --window and the launcher's options. Throws Error if an option of the
// packet model is given without --simulate.
verify::Experiment experiment_from(const Arguments& arguments);

}  // namespace ibwarden::cli
