#pragma once

#include <functional>
#include <memory>

#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/mad/scheduler.hpp"
#include "ibwarden/sweep/keys.hpp"

namespace ibwarden::sweep {

// A switch has an SL-to-VL table for each pair of input and output port. The diagonal has each
// port that is up once as an input and once as an output. Both read every arbitration table.
enum class QosDepth : std::uint8_t { none, diagonal, full };

class HealthRota;

// Up to four queries of NVIDIA's registers to each port, which are slow on real firmware.
struct HealthRequest {
  unsigned queries_per_second = 500;  // in the whole fabric
  std::shared_ptr<HealthRota> rota;   // without one, every port is asked
};

// Nodes, links, port settings and whether switches route adaptively are always read.
struct SweepRequest {
  bool counters = false;
  bool forwarding = false;
  bool managers = false;
  bool partitions = false;
  QosDepth qos = QosDepth::none;

  // With `counters`, and only from devices that announce them.
  bool fec_counters = false;   // two more requests to each port
  bool lane_counters = false;  // two more, and one for the causes of any discards
  bool firmware = false;       // one to each node
  std::optional<HealthRequest> link_health;
  // Cables are slow to read. This is called last, and chooses the ports whose cables are read. The
  // nodes in its snapshot are not sorted yet.
  std::function<std::vector<PortRef>(const Snapshot&)> choose_cables;

  mad::Pacing pacing;
  Keys keys;
  std::function<void(mad::Progress)> on_progress;  // called very often
};

// Only reads. What goes unanswered becomes a gap, never an exception. Nodes come in order of type
// and GUID, so the result does not depend on timing. Throws os::Interrupted.
Snapshot sweep(mad::Transport& transport, const SweepRequest& request);

}  // namespace ibwarden::sweep
