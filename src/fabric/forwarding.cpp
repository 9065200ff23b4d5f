#include "ibwarden/fabric/forwarding.hpp"

#include <algorithm>

namespace ibwarden {

KnownTable::KnownTable(const Snapshot& snapshot, NodeId node) {
  if (!snapshot.forwarding) return;
  const auto found = snapshot.forwarding->find(node);
  if (found == snapshot.forwarding->end()) return;
  entries_ = found->second;
  if (const auto& settings = snapshot.fabric.node(node).switch_settings) {
    dropped_from_ =
        std::max<unsigned>(number(settings->highest_forwarded_lid) + 1, entries_.size());
  }
}

}  // namespace ibwarden
