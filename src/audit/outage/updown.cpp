#include <boost/dynamic_bitset.hpp>

#include <algorithm>
#include <map>
#include <ranges>

#include "cabling/words.hpp"
#include "outage/roll.hpp"
#include "outage/scenario.hpp"

// Which switches an engine can still join if it never routes down the tree and then up again.
namespace ibwarden::audit::outage {
namespace {

using Depths = std::vector<unsigned>;  // by NodeId; the roots are at 0
using SwitchSet = boost::dynamic_bitset<>;
// For each switch with hosts, a set of other such switches. Both are indexed as in `with_hosts`.
using SwitchPairs = std::vector<SwitchSet>;

std::vector<NodeId> switches_beside(const Fabric& fabric, NodeId id) {
  std::vector<NodeId> others;
  for (const Port& port : fabric.node(id).ports) {
    if (port.peer && fabric.node(port.peer->node).is_switch()) others.push_back(port.peer->node);
  }
  return others;
}

std::vector<NodeId> all_switches(const Fabric& fabric) {
  std::vector<NodeId> ids = fabric.ids();
  std::erase_if(ids, [&](NodeId id) { return !fabric.node(id).is_switch(); });
  return ids;
}

// Ranks the switches by the tiers that the fabric was built with.
Depths depths_by_tier(const Scenario& scenario) {
  unsigned top = 0;
  for (const NodeId id : scenario.before.ids()) top = std::max(top, scenario.tiers.of(id));
  Depths depths;
  for (const NodeId id : scenario.before.ids()) depths.push_back(top - scenario.tiers.of(id));
  return depths;
}

// Ranks the switches as updn does at each sweep, by their distance from the roots. A spine that has
// lost its uplinks sinks below its leaves. Switches that no root reaches keep the order of their
// tiers.
Depths depths_from_roots(const Fabric& fabric, const Depths& by_tier) {
  std::vector<NodeId> order = all_switches(fabric);
  std::erase_if(order, [&](NodeId id) { return by_tier[number(id)] != 0; });
  std::vector<bool> reached(by_tier.size());
  for (const NodeId root : order) reached[number(root)] = true;
  Depths depths = by_tier;
  for (std::size_t next = 0; next < order.size(); ++next) {
    for (const NodeId other : switches_beside(fabric, order[next])) {
      if (reached[number(other)]) continue;
      reached[number(other)] = true;
      depths[number(other)] = depths[number(order[next])] + 1;
      order.push_back(other);
    }
  }
  return depths;
}

SwitchPairs joined_pairs(const Fabric& fabric, const Depths& depths,
                         const std::vector<NodeId>& with_hosts) {
  // Between switches of one rank, updn treats the direction towards the higher GUID as up.
  const auto is_above = [&](NodeId a, NodeId b) {
    return std::tuple(depths[number(a)], fabric.node(b).guid, a) <
           std::tuple(depths[number(b)], fabric.node(a).guid, b);
  };
  std::vector<NodeId> top_first = all_switches(fabric);
  std::ranges::sort(top_first, is_above);
  std::map<NodeId, SwitchSet> reach;
  for (const NodeId id : top_first) reach[id].resize(with_hosts.size());
  for (std::size_t i = 0; i < with_hosts.size(); ++i) reach[with_hosts[i]].set(i);
  // First what lies below each switch, and then what lies below any switch above it.
  for (const NodeId id : std::views::reverse(top_first)) {
    for (const NodeId other : switches_beside(fabric, id)) {
      if (is_above(id, other)) reach[id] |= reach[other];
    }
  }
  for (const NodeId id : top_first) {
    for (const NodeId other : switches_beside(fabric, id)) {
      if (is_above(other, id)) reach[id] |= reach[other];
    }
  }
  SwitchPairs pairs;
  for (const NodeId id : with_hosts) pairs.push_back(reach[id]);
  return pairs;
}

// The pairs that have an up/down path today and would have none afterwards, under either ranking.
SwitchPairs parted_pairs(const Scenario& scenario, const std::vector<NodeId>& with_hosts) {
  const Depths by_tier = depths_by_tier(scenario);
  SwitchPairs parted(with_hosts.size(), SwitchSet(with_hosts.size()));
  const auto compare = [&](const Depths& old_depths, const Depths& new_depths) {
    const SwitchPairs before = joined_pairs(scenario.before, old_depths, with_hosts);
    const SwitchPairs after = joined_pairs(scenario.after, new_depths, with_hosts);
    for (std::size_t i = 0; i < parted.size(); ++i) parted[i] |= before[i] - after[i];
  };
  compare(by_tier, by_tier);
  compare(depths_from_roots(scenario.before, by_tier), depths_from_roots(scenario.after, by_tier));
  return parted;
}

std::vector<NodeId> switches_with_hosts(const Fabric& fabric) {
  std::set<NodeId> switches;
  for (const PortRef port : endpoints_of(fabric)) {
    const NodeId far = fabric.port(port).peer.value().node;
    if (fabric.node(far).is_switch()) switches.insert(far);
  }
  return {switches.begin(), switches.end()};
}

std::string names_in(const Fabric& fabric, const std::vector<NodeId>& with_hosts,
                     const SwitchSet& set) {
  constexpr std::size_t kMostNamed = 2;
  std::vector<std::string> names;
  for (auto i = set.find_first(); i != SwitchSet::npos; i = set.find_next(i)) {
    if (names.size() < kMostNamed) names.push_back(fabric.node(with_hosts[i]).name());
  }
  if (set.count() > kMostNamed) names.push_back(fmt::format("{} more", set.count() - kMostNamed));
  return text::listed(names);
}

}  // namespace

// Names one switch of each parted pair, so that all other hosts still reach each other. The switch
// with the most pairs is taken first, which keeps the list short.
Hurt check_updown_paths(const Scenario& scenario, Report& report) {
  if (!scenario.tiers.is_tree()) {
    report.not_checked.push_back(
        {"whether the routing engine would use the paths that remain",
         "the switches do not form a tree; rehearse the outage in 'ibwarden lab'"});
    return std::nullopt;
  }
  const Fabric& fabric = scenario.after;
  const std::vector<NodeId> with_hosts = switches_with_hosts(fabric);
  const SwitchPairs parted = parted_pairs(scenario, with_hosts);
  const std::set<NodeId> chosen = scenario.chosen_switches(fabric);
  SwitchSet named(with_hosts.size());
  std::set<PortRef> ports;
  Places places;
  while (true) {
    std::size_t worst = 0;
    std::size_t most = 0;
    for (std::size_t i = 0; i < with_hosts.size(); ++i) {
      if (named[i] || !chosen.contains(with_hosts[i])) continue;
      if (const std::size_t left = (parted[i] - named).count(); left > most) {
        worst = i;
        most = left;
      }
    }
    if (most == 0) break;
    named.set(worst);
    places.emplace_back(
        noted_place(fabric, with_hosts[worst],
                    "would lose its routes to " + names_in(fabric, with_hosts, parted[worst])));
    for (const Port& port : fabric.node(with_hosts[worst]).ports) {
      if (port.peer && scenario.chosen.contains(*port.peer)) ports.insert(*port.peer);
    }
  }
  if (places.empty()) return ports;
  std::string message =
      fmt::format("under updn or ftree, {} on {} may lose routes to some other hosts",
                  HostRoll(fabric, ports).counted(), text::counted(places.size(), "switch"));
  report.add(rules::outage_no_updown_path, std::move(places), std::move(message));
  return ports;
}

}  // namespace ibwarden::audit::outage
