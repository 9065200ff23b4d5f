#pragma once

#include <algorithm>

#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/fabric/snapshot.hpp"

namespace ibwarden::audit {

// Tells a port that is empty from one that a scan could not see beyond.
class Sight {
 public:
  explicit Sight(const Snapshot& snapshot)
      : fabric_(snapshot.fabric),
        blind_(std::ranges::none_of(fabric_.nodes(), has_cable)),
        complete_(snapshot.complete() && !blind_),
        lid_zero_means_none_(snapshot.origin.describes_ports() && snapshot.complete() &&
                             std::ranges::any_of(fabric_.nodes(), has_lid)) {}

  // A dump leaves out the ports that are down, so an unlisted port counts as down only in a
  // complete dump.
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

  // A port that no manager has set up has the LID 65535 or 0. But 0 also stands for a LID that the
  // source does not give.
  bool shows_no_lid(PortRef ref) const {
    const Lid lid = fabric_.lid(ref);
    return lid == Lid{UINT16_MAX} || (lid == Lid{} && lid_zero_means_none_);
  }

  bool complete() const { return complete_; }

  // The scan's own port was down, so it says nothing of the fabric.
  bool blind() const { return blind_; }

 private:
  static bool has_cable(const Node& node) {
    return std::ranges::any_of(node.ports, [](const Port& port) { return port.peer.has_value(); });
  }

  static bool has_lid(const Node& node) {
    return std::ranges::any_of(node.ports, is_unicast, &Port::lid);
  }

  const Fabric& fabric_;
  bool blind_;
  bool complete_;
  bool lid_zero_means_none_;
};

}  // namespace ibwarden::audit
