#pragma once

#include "ibwarden/rollout/apply.hpp"
#include "ibwarden/sweep/sweep.hpp"

namespace ibwarden::rollout {

// All that a QoS check needs: ports, tables, partitions, managers, and then the SA's answers. Of
// each switch's SL-to-VL table it reads only a diagonal, unless `request` asks for more.
Snapshot read_qos(mad::Transport& transport, sweep::SweepRequest request, const QueryPlan& plan);

}  // namespace ibwarden::rollout
