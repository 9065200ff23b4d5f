#pragma once

#include "arguments.hpp"
#include "command.hpp"
#include "ibwarden/verify/experiment.hpp"

// The options of every command whose agents load links.
namespace ibwarden::cli {

// --link-rate, --gid-index, --pkey-index, --rdma-cm, --wait and --timeout.
Options loading_options();

// Those, --window, and the launcher's. Throws Error if the model's options come without it.
verify::Experiment experiment_from(const Arguments& arguments);

}  // namespace ibwarden::cli
