#include "ibwarden/sweep/directed_routes.hpp"

#include <deque>

#include "ibwarden/fabric/addressed.hpp"

namespace ibwarden::sweep {

DirectedRoutes::DirectedRoutes(const Snapshot& snapshot, const Keys& keys,
                               std::optional<NodeId> avoided)
    : local_(addressed_local_port(snapshot)) {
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
    if (next.node == avoided) {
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

mad::Request DirectedRoutes::to(PortRef port, mad::Request request) const {
  const Way& way = ways_.at(port);
  return std::move(request).by_route(way.route, way.m_key);
}

}  // namespace ibwarden::sweep
