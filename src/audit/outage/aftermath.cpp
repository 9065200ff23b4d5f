#include "outage/aftermath.hpp"

#include <boost/pending/disjoint_sets.hpp>

#include <algorithm>
#include <map>

namespace ibwarden::audit::outage {
namespace {

bool is_taken_out(const Link& link, const Outage& outage) {
  return outage.cables.contains(link.a) || outage.switches.contains(link.a.node) ||
         outage.switches.contains(link.b.node);
}

// Switches that would still reach each other.
struct Remnant {
  std::size_t host_ports = 0;
  std::size_t switches = 0;
  bool has_master = false;
};

using Remnants = std::map<std::size_t, Remnant>;

std::size_t main_remnant(const Remnants& remnants) {
  std::size_t host_ports = 0;
  for (const auto& [id, remnant] : remnants) host_ports += remnant.host_ports;
  const auto rank = [&](const Remnants::value_type& entry) {
    const Remnant& remnant = entry.second;
    return std::tuple(2 * remnant.host_ports > host_ports, remnant.has_master, remnant.host_ports,
                      remnant.switches);
  };
  return std::ranges::max_element(remnants, {}, rank)->first;
}

}  // namespace

bool is_endpoint(const Fabric& fabric, PortRef port) {
  const Node& node = fabric.node(port.node);
  return !node.is_switch() && fabric.port(port).peer && !node.is_aggregation_node();
}

std::vector<PortRef> endpoints_of(const Fabric& fabric) {
  std::vector<PortRef> ports;
  for (const NodeId id : fabric.ids()) {
    if (fabric.node(id).is_switch()) continue;
    for (const PortRef port : fabric.ports_of(id)) {
      if (is_endpoint(fabric, port)) ports.push_back(port);
    }
  }
  return ports;
}

Fabric without(Fabric fabric, const Outage& outage) {
  for (const Link& link : fabric.links()) {
    if (!is_taken_out(link, outage)) continue;
    for (const PortRef end : {link.a, link.b}) {
      fabric.port(end).peer.reset();
      fabric.port(end).state = PortState::down;
    }
  }
  return fabric;
}

Aftermath::Aftermath(const Fabric& fabric, const Outage& outage, std::optional<PortRef> master)
    : fabric_(fabric), outage_(outage), kept_(fabric.nodes().size(), true) {
  boost::disjoint_sets_with_storage<> before(kept_.size());
  boost::disjoint_sets_with_storage<> after(kept_.size());
  std::vector<Link> host_cables;
  for (const Link& link : fabric.links()) {
    const bool stays = !is_taken_out(link, outage);
    if (fabric.node(link.b.node).is_switch()) {
      before.union_set(number(link.a.node), number(link.b.node));
      if (stays) after.union_set(number(link.a.node), number(link.b.node));
    } else if (stays && fabric.node(link.a.node).is_switch() && is_endpoint(fabric, link.b)) {
      host_cables.push_back(link);
    }
  }

  // A file may hold several subnets, and the outage is not to blame for that.
  std::map<std::size_t, Remnants> by_subnet;
  const auto remnant_of = [&](NodeId id) -> Remnant& {
    return by_subnet[before.find_set(number(id))][after.find_set(number(id))];
  };
  std::vector<NodeId> switches;
  for (const NodeId id : fabric.ids()) {
    if (!fabric.node(id).is_switch()) continue;
    kept_[number(id)] = false;
    if (outage.switches.contains(id)) continue;
    switches.push_back(id);
    ++remnant_of(id).switches;
    remnant_of(id).has_master |= master && master->node == id;
  }
  for (const Link& link : host_cables) {
    ++remnant_of(link.a.node).host_ports;
    remnant_of(link.a.node).has_master |= link.b == master;
  }

  std::set<std::size_t> mains;
  for (const auto& [subnet, remnants] : by_subnet) mains.insert(main_remnant(remnants));
  for (const NodeId id : switches) kept_[number(id)] = mains.contains(after.find_set(number(id)));
}

bool Aftermath::keeps(PortRef port) const {
  if (!fabric_.port(port).peer) return fabric_.node(port.node).is_switch() && keeps(port.node);
  const Link link = fabric_.link_at(port);
  return !is_taken_out(link, outage_) && keeps(link.a.node) && keeps(link.b.node);
}

std::vector<NodeId> Aftermath::stranded() const {
  std::vector<NodeId> ids = fabric_.ids();
  std::erase_if(ids, [&](NodeId id) { return keeps(id) || outage_.switches.contains(id); });
  return ids;
}

}  // namespace ibwarden::audit::outage
