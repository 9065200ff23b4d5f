#include "reach.hpp"

#include <deque>

#include "ibwarden/mad/administration.hpp"
#include "ibwarden/mad/attributes.hpp"
#include "ibwarden/os/signals.hpp"

namespace ibwarden::sm {

// Waiting on the transport also takes the replies that came too late out of its queue.
void Connection::rest_until(Instant end) const {
  for (os::throw_if_interrupted(); now() < end; os::throw_if_interrupted()) transport.receive(end);
}

Snapshot Connection::find_managers() const {
  sweep::SweepRequest wanted = request;
  wanted.managers = true;
  Snapshot snapshot = sweep::sweep(transport, wanted);
  name_nodes(snapshot);
  return snapshot;
}

Reach::Reach(const Snapshot& snapshot, const sweep::Keys& keys, std::optional<NodeId> shunned)
    : local_(addressed_port_of(snapshot.fabric, snapshot.origin.local_port.value())) {
  const Fabric& fabric = snapshot.fabric;
  std::deque<PortRef> frontier = {local_};
  std::optional<PortRef> put_off;
  ways_[local_] = {{}, keys.of(fabric.port(local_).guid)};
  const auto cross = [&](PortRef from, PortRef exit) {
    const auto peer = fabric.port(exit).peer;
    const auto route = ways_.at(from).route.then(exit.port);
    if (!peer || !route) return;
    const PortRef next = addressed_port_of(fabric, *peer);
    if (!ways_.try_emplace(next, Way{*route, keys.of(fabric.port(next).guid)}).second) return;
    if (!fabric.node(next.node).is_switch()) return;
    if (next.node == shunned) {
      put_off = next;
    } else {
      frontier.push_back(next);
    }
  };
  while (!frontier.empty()) {
    const PortRef from = frontier.front();
    frontier.pop_front();
    for (const PortRef exit : fabric.ports_of(from.node)) {
      if (fabric.node(from.node).is_switch() || exit == from) cross(from, exit);
    }
    if (frontier.empty() && put_off) frontier.push_back(*std::exchange(put_off, std::nullopt));
  }
}

mad::Request Reach::to(PortRef port, mad::Request request) const {
  const Way& way = ways_.at(port);
  return std::move(request).by_route(way.route, way.m_key);
}

PortRef addressed_port_of(const Fabric& fabric, PortRef port) {
  return fabric.node(port.node).is_switch() ? PortRef{port.node, kManagementPort} : port;
}

std::vector<PortRef> addressed_ports(const Fabric& fabric) {
  std::vector<PortRef> ports;
  for (const NodeId id : fabric.ids()) {
    for (const PortRef port : fabric.ports_of(id)) {
      const bool wanted = fabric.node(id).is_switch()
                              ? port.port == kManagementPort
                              : fabric.port(port).state == PortState::active;
      if (wanted && fabric.port(port).settings) ports.push_back(port);
    }
  }
  return ports;
}

Port decoded_port(const Fabric& fabric, PortRef port, mad::Data data) {
  Node node{.type = fabric.node(port.node).type, .ports = std::vector<Port>(number(port.port) + 1)};
  mad::decode_port_info(data, std::nullopt, node, port.port);
  return node.port(port.port);
}

mad::Request to_administrator(const Port& local, mad::Request request) {
  return std::move(request).by_lid(local.settings.value().sm_lid, local.settings.value().sm_sl);
}

mad::Request administrator_probe(const Port& local, Lid manager) {
  return mad::path_record(local.lid, manager, {}).by_lid(manager, local.settings.value().sm_sl);
}

bool is_administrators_answer(const mad::Reply& reply) {
  return static_cast<bool>(reply) || mad::is_no_record(reply);
}

}  // namespace ibwarden::sm
