#pragma once

#include "ibwarden/rollout/reading.hpp"
#include "source.hpp"

// What the live qos commands have in common.
namespace ibwarden::cli {

inline Option full_option() {
  return {"--full", "", "Read every pair of ports of each switch's SL-to-VL table"};
}

// For a command with live_options() and full_option(). On a terminal it shows a progress bar.
Snapshot read_qos_state(const Arguments& arguments, mad::Transport& transport,
                        const rollout::QueryPlan& plan);

}  // namespace ibwarden::cli
