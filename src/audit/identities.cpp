#include <map>

#include "checks.hpp"
#include "ibwarden/fabric/lids.hpp"

namespace ibwarden::audit {
namespace {

// Each is shown by a cable, since its name and GUID may tell it from no other.
void add_by_its_cable(Places& places, const Fabric& fabric, NodeId node) {
  for (const PortRef port : fabric.ports_of(node)) {
    if (fabric.port(port).peer) return add_cable(places, fabric, port);
  }
  places.emplace_back(place_of(fabric, node));
}

void find_duplicate_guids(const Fabric& fabric, Report& report) {
  std::map<NodeId, std::vector<NodeId>> by_first;
  for (const NodeId id : fabric.ids()) {
    const Guid guid = fabric.node(id).guid;
    if (guid != Guid{} && fabric.find(guid) != id) by_first[*fabric.find(guid)].push_back(id);
  }
  for (const auto& [first, others] : by_first) {
    Places places;
    add_by_its_cable(places, fabric, first);
    for (const NodeId other : others) add_by_its_cable(places, fabric, other);
    report.add(
        rules::topology_duplicate_guid, std::move(places),
        fmt::format("{} nodes have the GUID {}", others.size() + 1, fabric.node(first).guid));
  }
}

// Ports of nodes that share a GUID are left to the finding on those nodes.
void find_duplicate_port_guids(const Fabric& fabric, Report& report) {
  std::map<Guid, std::vector<PortRef>> holders;
  for (const NodeId id : fabric.ids()) {
    if (fabric.find(fabric.node(id).guid) != id) continue;
    for (const PortRef port : fabric.ports_of(id)) {
      if (fabric.port(port).guid != Guid{}) holders[fabric.port(port).guid].push_back(port);
    }
  }
  for (const auto& [guid, ports] : holders) {
    if (ports.size() < 2) continue;
    Places places;
    for (const PortRef port : ports) add_cable(places, fabric, port);
    report.add(rules::topology_duplicate_guid, std::move(places),
               fmt::format("{} ports have the GUID {}", ports.size(), guid));
  }
}

void find_duplicate_lids(const Fabric& fabric, Report& report) {
  for (const SharedLid& shared : shared_lids(fabric)) {
    Places places;
    for (const PortRef port : shared.ports) add_cable(places, fabric, port);
    report.add(
        rules::topology_duplicate_lid, std::move(places),
        fmt::format("the LIDs of {} ports overlap, from LID {}", shared.ports.size(), shared.lid));
  }
}

}  // namespace

void check_identities(const Snapshot& snapshot, Report& report) {
  find_duplicate_guids(snapshot.fabric, report);
  find_duplicate_port_guids(snapshot.fabric, report);
  find_duplicate_lids(snapshot.fabric, report);
}

}  // namespace ibwarden::audit
