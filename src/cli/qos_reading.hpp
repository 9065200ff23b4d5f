#pragma once

#include "ibwarden/qos/drift.hpp"
#include "ibwarden/rollout/reading.hpp"
#include "source.hpp"

// What the live qos commands have in common.
namespace ibwarden::cli {

inline Options full_options() {
  return {
      {"--full", "",
       "Read every SL-to-VL table of each switch, and ask the SA about every RDMA-CM port"},
      {"--full-tables", "", "Read every SL-to-VL table, but send the SA only the usual queries"}};
}

inline bool reads_whole_tables(const Arguments& arguments) {
  return arguments.has("--full") || arguments.has("--full-tables");
}

inline qos::drift::Breadth breadth_of(const Arguments& arguments) {
  return arguments.has("--full") ? qos::drift::Breadth::full : qos::drift::Breadth::usual;
}

// For a command with live_options() and full_options(). On a terminal it shows a progress bar.
Snapshot read_qos_state(const Arguments& arguments, mad::Transport& transport,
                        const rollout::QueryPlan& plan);

}  // namespace ibwarden::cli
