#include "ibwarden/fabric/master.hpp"

#include <algorithm>

#include "ibwarden/fabric/lids.hpp"

namespace ibwarden {

bool outranks(const Manager& a, const Manager& b) {
  return a.priority != b.priority ? a.priority > b.priority : a.guid < b.guid;
}

std::optional<Manager> sole_master(const Snapshot& snapshot) {
  if (!snapshot.managers) return std::nullopt;
  const std::vector<Manager>& all = *snapshot.managers;
  if (std::ranges::count(all, ManagerState::master, &Manager::state) != 1) return std::nullopt;
  return *std::ranges::find(all, ManagerState::master, &Manager::state);
}

std::optional<PortRef> master_of(const Snapshot& snapshot) {
  if (const auto master = sole_master(snapshot)) return master->port;
  const auto local = snapshot.origin.local_port;
  if (!local) return std::nullopt;
  const auto& settings = snapshot.fabric.node(local->node).addressed_port(local->port).settings;
  if (!settings) return std::nullopt;
  for (const NodeId id : snapshot.fabric.ids()) {
    for (const PortRef port : snapshot.fabric.ports_of(id)) {
      if (holds_lid(snapshot.fabric.port(port), settings->sm_lid)) return port;
    }
  }
  return std::nullopt;
}

}  // namespace ibwarden
