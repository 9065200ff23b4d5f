#pragma once

#include <functional>

#include "arguments.hpp"
#include "command.hpp"
#include "ibwarden/perf/peers.hpp"

// perftest's flags, as the commands under `perf` share them.
namespace ibwarden::cli {

// SERVER, and how to meet it.
Options meeting_options();
perf::Meeting meeting_from(const Arguments& arguments);

// The size and number of messages, and how they are marked.
Options message_options();
// What else shapes one test.
Options tuning_options();

// Each changes only the trial's fields whose options were given.
void apply_message_options(const Arguments& arguments, perf::Trial& trial);
void apply_tuning_options(const Arguments& arguments, perf::Trial& trial);

// For a command that was given no SERVER.
perf::Session serve_perf(const Arguments& arguments,
                         const std::function<void(const perf::Session&, const perf::Trial&,
                                                  const perf::Result&)>& measured);

// Makes a server's report incomplete if its client left without running all of these trials.
void require_results_of(const std::vector<perf::Trial>& trials, const perf::Session& served,
                        Report& report);

// Runs a command, and turns the failure of a peer or a path into a message and exit status 3.
int unanswered_on_fault(const std::function<int()>& command);

}  // namespace ibwarden::cli
