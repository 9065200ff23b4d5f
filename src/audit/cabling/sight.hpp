#pragma once

#include <algorithm>

#include "ibwarden/fabric/snapshot.hpp"

namespace ibwarden::audit {

// Tells a port that is empty from one that a scan could not see beyond.
class Sight {
 public:
  explicit Sight(const Snapshot& snapshot)
      : fabric_(snapshot.fabric),
        blind_(std::ranges::none_of(fabric_.nodes(), has_cable)),
        complete_(snapshot.complete() && !blind_) {}

  // A dump leaves out the ports that are down, so only a whole one shows that they are.
  bool sees(PortRef ref) const {
    if (!fabric_.node(ref.node).has_port(ref.port)) return complete_;
    const Port& port = fabric_.port(ref);
    return port.peer || port.state == PortState::down ||
           (port.state == PortState::unknown && complete_);
  }

  bool sees_all_of(NodeId id) const {
    return std::ranges::all_of(fabric_.ports_of(id), [&](PortRef ref) {
      return ref.port == kManagementPort || sees(ref);
    });
  }

  bool complete() const { return complete_; }

  // The scan's own port was down, so it says nothing of the fabric.
  bool blind() const { return blind_; }

 private:
  static bool has_cable(const Node& node) {
    return std::ranges::any_of(node.ports, [](const Port& port) { return port.peer.has_value(); });
  }

  const Fabric& fabric_;
  bool blind_;
  bool complete_;
};

}  // namespace ibwarden::audit
