#include "hosts.hpp"

#include <algorithm>

#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/fabric/names.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit {
namespace {

// False if two adapters have one description, as on hosts that were cloned and never renamed.
bool add_outlets(NamedHost& host, const Fabric& fabric, NodeId id) {
  const std::string device = device_label(fabric.node(id));
  bool distinct = true;
  for (const PortRef port : fabric.ports_of(id)) {
    const auto peer = fabric.port(port).peer;
    if (!peer || !fabric.node(peer->node).is_switch()) continue;
    const std::string label =
        port.port == PortNumber{1} ? device : fmt::format("{} port {}", device, port.port);
    distinct &= host.outlets.emplace(label, NamedHost::Outlet{port, peer->node}).second;
  }
  return distinct;
}

}  // namespace

std::vector<std::string> NamedHost::devices() const {
  std::vector<std::string> names;
  names.reserve(outlets.size());
  for (const auto& [device, outlet] : outlets) names.push_back(device);
  return names;
}

NamedHosts::NamedHosts(const Fabric& fabric)
    : by_leaf_(fabric.nodes().size()), nameless_(fabric.nodes().size()) {
  // No real host has more ports. A larger group is several machines whose descriptions start alike.
  constexpr std::size_t kMostOutlets = 32;
  for (const auto& [name, ids] : hosts_of(fabric)) {
    NamedHost host{name, text::without_digits(name)};
    if (!name.empty() &&
        std::ranges::all_of(ids, [&](NodeId id) { return add_outlets(host, fabric, id); }) &&
        !host.outlets.empty() && host.outlets.size() <= kMostOutlets) {
      hosts_.push_back(std::move(host));
      continue;
    }
    for (const NodeId id : ids) {
      if (host_name(fabric.node(id)).empty()) ++factory_named_;
      for (const Port& port : fabric.node(id).ports) {
        if (port.peer) ++nameless_[number(port.peer->node)];
      }
    }
  }
  for (const NamedHost& host : hosts_) {
    for (const auto& [device, outlet] : host.outlets) {
      auto& hosts = by_leaf_[number(outlet.leaf)];
      if (hosts.empty() || hosts.back() != &host) hosts.push_back(&host);
    }
  }
}

std::map<NodeId, std::size_t> NamedHosts::neighbours_leaves(const NamedHost& host, NodeId leaf,
                                                            const std::string& device) const {
  std::map<NodeId, std::size_t> leaves;
  for (const NamedHost* other : on(leaf)) {
    const auto found = other->outlets.find(device);
    if (other != &host && found != other->outlets.end()) ++leaves[found->second.leaf];
  }
  return leaves;
}

}  // namespace ibwarden::audit
