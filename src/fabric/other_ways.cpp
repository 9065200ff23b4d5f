#include <algorithm>
#include <deque>
#include <set>

#include "ibwarden/fabric/adaptive.hpp"

namespace ibwarden {
namespace {

class WayFinder {
 public:
  WayFinder(const Snapshot& snapshot, const Route& route, LevelSet levels,
            const OutputOf& output_of)
      : snapshot_(snapshot),
        route_(route),
        levels_(levels),
        output_of_(output_of),
        shortest_(snapshot.fabric) {}

  OtherWays find() && {
    const bool starts_at_switch = is_switch(route_.source.port);
    if (starts_at_switch) {
      arrive(route_.source.port, 1);
    } else if (!route_.hops.empty()) {
      arrive(peer_of(route_.source.port), 2);
    }
    for (; !arrivals_.empty(); arrivals_.pop_front()) {
      const auto [input, hop] = arrivals_.front();
      for (const PortNumber port : outputs_at(input.node)) {
        const Turn turn{{input.node, port}, input.port};
        if (std::ranges::count(route_.hops, turn) == 0) found_.hops.push_back({turn, hop});
        arrive(peer_of(turn.output), hop + 1);
      }
    }
    find_loops();
    return std::move(found_);
  }

 private:
  // Shortest paths cannot loop, so every loop includes a forwarding entry that is not on a shortest
  // path.
  void find_loops() {
    if (route_.fate == Fate::loop) return;
    for (const auto& [node, ports] : outputs_) {
      const std::vector<PortNumber> shortest = shortest_.outputs(node, route_.destination.port);
      for (const PortNumber port : ports) {
        const bool is_a_detour = std::ranges::count(shortest, port) == 0;
        if (is_a_detour && may_return({node, port}))
          found_.stops.push_back({Fate::loop, {node, kManagementPort}});
      }
    }
  }

  bool may_return(PortRef output) const {
    std::set<NodeId> seen;
    for (std::vector open{peer_of(output).node}; !open.empty();) {
      const NodeId node = open.back();
      open.pop_back();
      if (node == output.node) return true;
      if (!outputs_.contains(node) || !seen.insert(node).second) continue;
      for (const PortNumber port : outputs_.at(node)) open.push_back(peer_of({node, port}).node);
    }
    return false;
  }

  bool is_switch(PortRef port) const { return snapshot_.fabric.node(port.node).is_switch(); }
  PortRef peer_of(PortRef port) const { return snapshot_.fabric.port(port).peer.value(); }

  void arrive(PortRef input, unsigned hop) {
    if (is_switch(input) && arrived_.insert(input).second) arrivals_.emplace_back(input, hop);
  }

  const std::set<PortNumber>& outputs_at(NodeId node) {
    const auto [known, is_new] = outputs_.try_emplace(node);
    std::set<PortNumber>& ports = known->second;
    if (!is_new) return ports;
    const Route rest = follow(snapshot_, {{node, kManagementPort}}, route_.destination,
                              [&](NodeId at, Lid lid) { return entry_at(at, lid); });
    if (rest.stop.node == node) {
      const bool is_the_routes = rest.fate == route_.fate && rest.stop == route_.stop;
      if (!rest.arrives() && !is_the_routes) found_.stops.push_back({rest.fate, rest.stop});
      return ports;
    }
    ports.insert(rest.hops.at(0).output.port);
    if (may_adapt(snapshot_, node, levels_)) {
      for (const PortNumber port : shortest_.outputs(node, route_.destination.port)) {
        ports.insert(port);
      }
    }
    return ports;
  }

  std::optional<PortNumber> entry_at(NodeId node, Lid lid) {
    const auto [known, is_new] = entries_.try_emplace(node);
    if (is_new) known->second = output_of_(node, lid);
    return known->second;
  }

  const Snapshot& snapshot_;
  const Route& route_;
  LevelSet levels_;
  const OutputOf& output_of_;
  ShortestWays shortest_;
  std::deque<std::pair<PortRef, unsigned>> arrivals_;  // with the number of the next hop
  std::set<PortRef> arrived_;
  std::map<NodeId, std::optional<PortNumber>> entries_;
  std::map<NodeId, std::set<PortNumber>> outputs_;
  OtherWays found_;
};

}  // namespace

std::vector<Turn> OtherWays::turns() const {
  std::vector<Turn> all;
  all.reserve(hops.size());
  for (const Hop& hop : hops) all.push_back(hop.turn);
  return all;
}

OtherWays other_ways(const Snapshot& snapshot, const Route& route, LevelSet levels,
                     const OutputOf& output_of) {
  if ((adaptive_levels(snapshot) & levels) == 0 || route.fate == Fate::no_lid) return {};
  return WayFinder(snapshot, route, levels, output_of).find();
}

OtherWays other_ways(const Snapshot& snapshot, const Route& route, LevelSet levels) {
  return other_ways(snapshot, route, levels,
                    [&](NodeId node, Lid lid) { return KnownTable(snapshot, node).output(lid); });
}

}  // namespace ibwarden
