#include "ibwarden/rollout/reading.hpp"

#include <algorithm>

#include "ibwarden/sweep/managers.hpp"
#include "ibwarden/sweep/multicast.hpp"
#include "ibwarden/sweep/paths.hpp"

namespace ibwarden::rollout {

Snapshot read_qos(mad::Transport& transport, sweep::SweepRequest request, const QueryPlan& plan) {
  request.managers = request.partitions = true;
  request.qos = std::max(request.qos, sweep::QosDepth::diagonal);
  Snapshot snapshot = sweep::sweep(transport, request);
  sweep::ask_paths(transport, request.pacing, plan(snapshot), snapshot, request.on_progress);
  sweep::read_broadcast_groups({transport, request}, snapshot);
  sweep::note_whether_qos_is_on({transport, request}, snapshot);
  return snapshot;
}

}  // namespace ibwarden::rollout
