#include "ibwarden/fabric/adaptive.hpp"

#include <deque>

#include "ibwarden/text/strings.hpp"

namespace ibwarden {
namespace {

constexpr std::uint16_t kNoWay = UINT16_MAX;

// The switch at the other end of a cable that carries data.
std::optional<NodeId> switch_beyond(const Fabric& fabric, PortRef port) {
  const auto peer = fabric.port(port).peer;
  if (!peer || !fabric.node(peer->node).is_switch()) return std::nullopt;
  return fate_at(fabric, port, true) == Fate::onward ? std::optional(peer->node) : std::nullopt;
}

LevelSet levels_off_the_table(const AdaptiveRouting& routing) {
  return levels_of(routing) | routing.hashed;
}

}  // namespace

std::string levels_text(LevelSet levels) {
  std::vector<unsigned> numbers;
  for (unsigned sl = 0; sl < kServiceLevels; ++sl) {
    if ((levels >> sl & 1U) != 0) numbers.push_back(sl);
  }
  return numbers.empty() ? "no SL" : "SL" + text::ranges(numbers);
}

LevelSet adaptive_levels(const Snapshot& snapshot) {
  LevelSet levels = 0;
  for (const auto& [node, routing] : snapshot.adaptive) levels |= levels_off_the_table(routing);
  return levels;
}

LevelSet enabled_levels(const Snapshot& snapshot) {
  LevelSet levels = 0;
  for (const auto& [node, routing] : snapshot.adaptive) levels |= levels_of(routing);
  return levels;
}

bool adapts_every_level(const Snapshot& snapshot, NodeId node) {
  const auto found = snapshot.adaptive.find(node);
  return found != snapshot.adaptive.end() && levels_of(found->second) == kEveryLevel;
}

bool may_adapt(const Snapshot& snapshot, NodeId node, LevelSet levels) {
  const auto found = snapshot.adaptive.find(node);
  const bool is_known = found != snapshot.adaptive.end();
  return ((is_known ? levels_off_the_table(found->second) : adaptive_levels(snapshot)) & levels) !=
         0;
}

NotChecked groups_are_assumed() {
  return {"which ports adaptive routing chooses among",
          "the switches' port groups are not read, so every port on a shortest path was assumed to "
          "be in the group"};
}

std::vector<PortNumber> ShortestWays::outputs(NodeId from_switch, PortRef destination) {
  const bool to_switch = fabric_.node(destination.node).is_switch();
  const auto last = to_switch ? destination.node : switch_beyond(fabric_, destination);
  if (!last || destination.node == from_switch) return {};
  if (*last == from_switch) return {fabric_.port(destination).peer.value().port};
  const std::vector<std::uint16_t>& distances = distances_to(*last);
  std::vector<PortNumber> ports;
  for (const PortRef port : fabric_.ports_of(from_switch)) {
    const auto next = switch_beyond(fabric_, port);
    if (next && distances[number(*next)] + 1U == distances[number(from_switch)]) {
      ports.push_back(port.port);
    }
  }
  return ports;
}

const std::vector<std::uint16_t>& ShortestWays::distances_to(NodeId last_switch) {
  const auto [known, is_new] = distances_.try_emplace(last_switch);
  std::vector<std::uint16_t>& distances = known->second;
  if (!is_new) return distances;
  distances.assign(fabric_.nodes().size(), kNoWay);
  distances[number(last_switch)] = 0;
  for (std::deque queue{last_switch}; !queue.empty(); queue.pop_front()) {
    for (const PortRef port : fabric_.ports_of(queue.front())) {
      const auto next = switch_beyond(fabric_, port);
      if (!next || distances[number(*next)] != kNoWay) continue;
      distances[number(*next)] = distances[number(queue.front())] + 1;
      queue.push_back(*next);
    }
  }
  return distances;
}

}  // namespace ibwarden
