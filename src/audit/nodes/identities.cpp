#include <map>

#include "checks.hpp"
#include "ibwarden/audit/cabling_rules.hpp"
#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/text/strings.hpp"
#include "shape/shape.hpp"

namespace ibwarden::audit {
namespace {

// A duplicate is identified by one of its cables, because its name and GUID may both be shared.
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
    const Guid node_guid = fabric.node(id).guid;
    if (node_guid != Guid{} && fabric.find(node_guid) != id) continue;
    for (const PortRef port : fabric.ports_of(id)) {
      const Guid guid = fabric.port(port).guid;
      if (guid != Guid{} && !is_further_plane(fabric, port)) holders[guid].push_back(port);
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

void find_routers_without_guids(const Snapshot& snapshot, Report& report) {
  const Fabric& fabric = snapshot.fabric;
  if (!snapshot.origin.describes_ports()) return;
  Places places;
  for (const NodeId id : fabric.ids()) {
    if (fabric.node(id).type != NodeType::router) continue;
    for (const PortRef port : fabric.ports_of(id)) {
      if (!fabric.port(port).peer) continue;
      if (fabric.node(id).guid == Guid{}) {
        add_cable(places, fabric, port, "its node GUID is 0");
      } else if (fabric.port(port).guid == Guid{}) {
        add_cable(places, fabric, port, "its port GUID is 0");
      }
    }
  }
  if (places.empty()) return;
  const std::string ports = counted_that(places.size() / 2, "router port", "has", "have");
  report.add(rules::topology_router_guid, std::move(places), ports + " no GUID");
}

// A port gets its prefix from the manager, along with its LID.
std::optional<std::uint64_t> prefix_of(const Port& port) {
  if (!port.settings || !is_unicast(port.lid) || port.state != PortState::active)
    return std::nullopt;
  return port.settings->subnet_prefix;
}

void find_wrong_prefixes(const Fabric& fabric, Report& report) {
  constexpr std::uint64_t kLinkLocalPrefix = 0xfe80000000000000;
  std::map<std::uint64_t, std::size_t> tally;
  for (const Node& node : fabric.nodes()) {
    for (const Port& port : node.ports) {
      if (node.type != NodeType::router && prefix_of(port)) ++tally[*prefix_of(port)];
    }
  }
  if (tally.empty()) return;
  const std::uint64_t usual = commonest(tally);
  Places odd;
  Places routers;
  std::size_t odd_count = 0;
  for (const NodeId id : fabric.ids()) {
    for (const PortRef port : fabric.ports_of(id)) {
      const auto prefix = prefix_of(fabric.port(port));
      if (prefix && *prefix != usual) {
        add_cable(odd, fabric, port,
                  fmt::format("the {} has {:#018x}", fabric.node(id).type, *prefix));
        ++odd_count;
      } else if (prefix == kLinkLocalPrefix && fabric.node(id).type == NodeType::router) {
        add_cable(routers, fabric, port);
      }
    }
  }
  if (!odd.empty()) {
    report.add(rules::topology_subnet_prefix, std::move(odd),
               fmt::format("{} a subnet prefix that differs from the usual {:#018x}",
                           counted_that(odd_count, "port", "has", "have"), usual));
  }
  if (routers.empty()) return;
  Finding& finding = report.add(
      rules::topology_subnet_prefix, std::move(routers),
      "the subnet has routers, but it uses the default prefix, which routers do not forward");
  finding.severity = Severity::info;
  finding.fix = "to route between subnets, give each its own subnet_prefix in opensm.conf";
}

}  // namespace

void check_identities(const Snapshot& snapshot, Report& report) {
  find_duplicate_guids(snapshot.fabric, report);
  find_duplicate_port_guids(snapshot.fabric, report);
  find_duplicate_lids(snapshot.fabric, report);
  find_routers_without_guids(snapshot, report);
  find_wrong_prefixes(snapshot.fabric, report);
}

}  // namespace ibwarden::audit
