#include "detours.hpp"

#include <algorithm>
#include <set>

namespace ibwarden::fleet {

Detours::Detours(const Snapshot& snapshot, const rounds::Map& map, packets::Choices choices)
    : snapshot_(snapshot), fabric_(snapshot.fabric), map_(map), choices_(std::move(choices)) {
  for (PortId port = 0; port < map.outlets().size(); ++port) ids_[map.ref(port)] = port;
}

std::vector<PortRef> Detours::members(bool one_to_a_switch) const {
  std::vector<PortRef> ports;
  std::set<rounds::NodeIndex> switches;
  for (const rounds::Member& member : map_.members()) {
    const bool is_first = switches.insert(map_.node_beyond(member.port)).second;
    if (is_first || !one_to_a_switch) ports.push_back(map_.ref(member.port));
  }
  return ports;
}

Ports Detours::ids_of(const std::vector<PortRef>& ports) const {
  Ports ids;
  ids.reserve(ports.size());
  for (const PortRef port : ports) ids.push_back(ids_.at(port));
  return ids;
}

bool Detours::has_choices() {
  const std::vector<PortRef> sources = members(true);
  return std::ranges::any_of(members(false), [&](PortRef to) {
    const std::vector<PortRef> outputs = choices_.outputs_on_the_way(sources, to);
    const auto are_of_one_switch = [&](PortRef one, PortRef other) {
      return one.node == other.node && fabric_.node(one.node).is_switch();
    };
    return std::ranges::adjacent_find(outputs, are_of_one_switch) != outputs.end();
  });
}

// If every switch adapts, all members on one switch are reached by the same shortest paths.
bool Detours::all_adapt() const {
  return std::ranges::all_of(fabric_.ids(), [&](NodeId id) {
    return !fabric_.node(id).is_switch() || choices_.adapts_at(id);
  });
}

std::set<NodeId> Detours::dead_ends() {
  const std::vector<PortRef> sources = members(true);
  const bool is_alike_by_switch = all_adapt();
  std::map<PortRef, std::vector<PortRef>> groups;  // of members with the same ways
  for (const PortRef to : members(false)) {
    groups[is_alike_by_switch ? PortRef{fabric_.port(to).peer.value().node} : to].push_back(to);
  }
  std::set<NodeId> dead;
  for (const auto& [key, group] : groups) {
    std::set<NodeId> reached;
    for (const PortRef output : choices_.outputs_on_the_way(sources, group.front())) {
      const NodeId next = fabric_.port(output).peer.value().node;
      if (fabric_.node(next).is_switch()) reached.insert(next);
    }
    for (const NodeId node : reached) {
      const KnownTable table(snapshot_, node);
      const auto leads_on = [&](PortRef to) {
        const auto entry = table.output(fabric_.lid(to));
        return fate_of_entry(entry) == Fate::onward &&
               fate_at(fabric_, {node, entry.value()}, true) == Fate::onward;
      };
      if (!std::ranges::all_of(group, leads_on)) dead.insert(node);
    }
  }
  return dead;
}

std::vector<bool> Detours::ports_in_use() {
  std::vector<bool> is_used(map_.outlets().size());
  const std::vector<PortRef> sources = members(true);
  for (const PortRef to : members(all_adapt())) {
    for (const PortId port : ids_of(choices_.outputs_on_the_way(sources, to))) is_used[port] = true;
  }
  return is_used;
}

const Way& Detours::way_of(const rounds::Flow& flow) {
  const auto [known, is_new] =
      ways_.try_emplace({flow.sender, flow.receiver}, Way{flow.there, flow.back});
  if (!is_new || flow.there.size() <= 2) return known->second;
  const PortRef sender = map_.ref(flow.there.front());
  const PortRef receiver = map_.ref(flow.back.front());
  const auto there = choices_.between(sender, receiver);
  const auto back = choices_.between(receiver, sender);
  if (there && back) {
    known->second = {ids_of(there->certain), ids_of(back->certain), ids_of(there->possible),
                     ids_of(back->possible)};
  }
  return known->second;
}

std::vector<rounds::Round> Detours::keep_apart(rounds::Round round) {
  std::vector<rounds::Round> parts;
  std::vector<std::set<PortId>> taken;  // the cables of each
  for (rounds::Trial& trial : round) {
    std::set<PortId> cables;
    for (const rounds::Flow& flow : trial.flows) {
      const Way& way = way_of(flow);
      for (const Ports* ports : {&way.there, &way.back, &way.maybe_there, &way.maybe_back}) {
        for (const PortId port : *ports) cables.insert(rounds::cable_of(port));
      }
    }
    const auto has_room = [&](const std::set<PortId>& part) {
      return std::ranges::none_of(cables, [&](PortId cable) { return part.contains(cable); });
    };
    const auto place =
        static_cast<std::size_t>(std::ranges::find_if(taken, has_room) - taken.begin());
    if (place == parts.size()) {
      parts.emplace_back();
      taken.emplace_back();
    }
    parts[place].push_back(std::move(trial));
    taken[place].merge(cables);
  }
  return parts;
}

}  // namespace ibwarden::fleet
