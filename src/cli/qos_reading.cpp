#include "qos_reading.hpp"

#include "progress_bar.hpp"

namespace ibwarden::cli {

Snapshot read_qos_state(const Arguments& arguments, mad::Transport& transport,
                        const rollout::QueryPlan& plan) {
  sweep::SweepRequest request = with_live_options(arguments, {});
  if (reads_whole_tables(arguments)) request.qos = sweep::QosDepth::full;
  ProgressBar bar("reading QoS tables");
  request.on_progress = [&](mad::Progress now) { bar.show(now.finished, now.submitted); };
  Snapshot snapshot = rollout::read_qos(transport, request, plan);
  apply_names(arguments, snapshot);
  return snapshot;
}

}  // namespace ibwarden::cli
