#pragma once

#include "arguments.hpp"
#include "command.hpp"
#include "ibwarden/rollout/apply.hpp"

// What `qos apply` and `qos rollback` have in common.
namespace ibwarden::cli {

Options rollout_options();

using Rollout = std::function<Report(const rollout::RolloutOptions&, const rollout::Controls&)>;

// Prints its report, and returns the exit status.
int run_rollout(const Arguments& arguments, const Rollout& rollout);

}  // namespace ibwarden::cli
