#include "layout.hpp"

#include <boost/pending/disjoint_sets.hpp>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "ibwarden/fabric/select.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::report {
namespace {

constexpr std::size_t kLongestLabel = 28;
constexpr std::size_t kMostGroups = 40;
constexpr std::size_t kMostHostBoxes = 12;

// As people count: leaf9 comes before leaf10.
void sort_naturally(const Fabric& fabric, std::vector<NodeId>& nodes) {
  std::vector<std::pair<std::string, NodeId>> named;
  named.reserve(nodes.size());
  for (const NodeId id : nodes) named.emplace_back(fabric.node(id).name(), id);
  std::ranges::stable_sort(named, [](const auto& a, const auto& b) {
    return strverscmp(a.first.c_str(), b.first.c_str()) < 0;
  });
  std::ranges::transform(named, nodes.begin(), [](const auto& entry) { return entry.second; });
}

// Names mostly differ at their ends, so the middle is cut out. Cuts fall between characters.
std::string shortened(std::string name) {
  constexpr std::size_t kKeptAtStart = 14;
  if (name.size() <= kLongestLabel) return name;
  const auto boundary_from = [&](std::size_t at) {
    while (at < name.size() && (name[at] & 0xc0) == 0x80) ++at;
    return at;
  };
  return name.substr(0, boundary_from(kKeptAtStart)) + "\u2026" +
         name.substr(boundary_from(name.size() - (kLongestLabel - kKeptAtStart - 1)));
}

// Each box is labelled with the first of these that is unique: the host name, the whole name, the
// GUID.
void choose_labels(const Fabric& fabric, std::vector<Box>& boxes) {
  const auto replace_repeats = [&](auto label_of) {
    std::map<std::string, std::size_t> uses;
    for (const Box& box : boxes) ++uses[box.label];
    for (Box& box : boxes) {
      if (box.label.empty() || uses[box.label] > 1) box.label = label_of(fabric.node(box.node));
    }
  };
  replace_repeats(
      [](const Node& node) { return shortened(node.is_switch() ? host_name(node) : node.name()); });
  replace_repeats([](const Node& node) { return shortened(node.name()); });
  replace_repeats([](const Node& node) { return to_string(node.guid); });
}

std::set<NodeId> neighbours_of(const Node& node) {
  std::set<NodeId> neighbours;
  for (const Port& port : node.ports) {
    if (port.peer) neighbours.insert(port.peer->node);
  }
  return neighbours;
}

Box box_of(const Atlas& atlas, NodeId id) {
  const Fabric& fabric = atlas.fabric();
  Box box{.node = id, .worst = atlas.worst_at(id)};
  if (atlas.stands_for_its_host(id)) box.label = shortened(host_name(fabric.node(id)));
  if (!fabric.node(id).is_switch()) return box;
  for (const NodeId neighbour : neighbours_of(fabric.node(id))) {
    if (fabric.node(neighbour).is_switch()) continue;
    if (!atlas.stands_for_its_host(neighbour)) {
      box.worst = std::max(box.worst, atlas.worst_at(neighbour));
    }
    if (fabric.node(neighbour).is_aggregation_node()) continue;
    ++box.hosts;
    if (atlas.is_gone(neighbour)) ++box.gone_hosts;
    if (atlas.worst_at(neighbour) != Severity::info) ++box.bad_hosts;
  }
  return box;
}

std::vector<Box> boxes_of(const Atlas& atlas, const std::vector<NodeId>& nodes) {
  std::vector<Box> boxes;
  boxes.reserve(nodes.size());
  for (const NodeId id : nodes) boxes.push_back(box_of(atlas, id));
  choose_labels(atlas.fabric(), boxes);
  return boxes;
}

using SwitchesByTier = std::map<unsigned, std::vector<NodeId>>;

// Groups the switches that are connected within the tiers from `lowest` to `highest`. Groups come
// in the order of their lowest switches, so that a pod's spines are above its leaves.
std::vector<Group> grouped(const Atlas& atlas, const SwitchesByTier& switches, unsigned tier,
                           unsigned lowest, unsigned highest) {
  const auto within = [&](unsigned each) { return each >= lowest && each <= highest; };
  boost::disjoint_sets_with_storage<> sets(atlas.fabric().nodes().size());
  std::vector<NodeId> members;
  for (const auto& [each, nodes] : switches) {
    if (within(each)) members.insert(members.end(), nodes.begin(), nodes.end());
  }
  for (const NodeId id : members) {
    for (const Port& port : atlas.fabric().node(id).ports) {
      if (!port.peer || !within(atlas.tier_of(port.peer->node))) continue;
      sets.union_set<std::size_t>(number(id), number(port.peer->node));
    }
  }
  std::map<std::size_t, std::size_t> ranks;
  const auto set_of = [&](NodeId id) { return sets.find_set<std::size_t>(number(id)); };
  for (const NodeId id : members) ranks.emplace(set_of(id), ranks.size());
  std::vector<Box> boxes = boxes_of(atlas, switches.at(tier));
  std::vector<Group> groups(ranks.size());
  for (const Box& box : boxes) groups[ranks.at(set_of(box.node))].push_back(box);
  std::erase_if(groups, [](const Group& group) { return group.empty(); });
  if (groups.size() > kMostGroups || 2 * groups.size() > boxes.size()) return {std::move(boxes)};
  return groups;
}

// Ranks the hosts for getting a box of their own. A host with kNoConcern needs no box.
struct Concern {
  Severity worst = Severity::info;
  bool is_gone = false;
  bool has_own_findings = false;
  Grade grade = Grade::pass;

  auto operator<=>(const Concern&) const = default;
};
constexpr Concern kNoConcern;

Concern concern_for(const Atlas& atlas, NodeId host) {
  const auto is_gone = [&](NodeId id) { return atlas.is_gone(id); };
  if (is_gone(host) && std::ranges::all_of(neighbours_of(atlas.fabric().node(host)), is_gone)) {
    return kNoConcern;
  }
  const Grade grade = atlas.grades() != nullptr ? atlas.grades()->around(host) : Grade::pass;
  const Severity worst = atlas.worst_at(host);
  return {worst, is_gone(host), worst != Severity::info && !atlas.stands_for_its_host(host),
          grade >= Grade::inconclusive ? grade : Grade::pass};
}

MapRow host_row(const Atlas& atlas, const std::vector<MapRow>& above) {
  const Fabric& fabric = atlas.fabric();
  std::vector<std::size_t> position(fabric.nodes().size());
  std::size_t next = 0;
  for (const MapRow& row : above) {
    for (const Group& group : row.groups) {
      for (const Box& box : group) position[number(box.node)] = ++next;
    }
  }
  MapRow row;
  std::vector<NodeId> shown;
  for (const NodeId id : fabric.ids()) {
    const Node& node = fabric.node(id);
    if (node.is_switch() || node.is_aggregation_node()) continue;
    ++row.nodes;
    std::size_t& under = position[number(id)];
    for (const Port& port : node.ports) {
      if (under != 0 || !port.peer || !fabric.node(port.peer->node).is_switch()) continue;
      under = position[number(port.peer->node)];
    }
    if (under == 0 || concern_for(atlas, id) != kNoConcern) shown.push_back(id);
  }
  sort_naturally(fabric, shown);
  std::ranges::stable_sort(shown, std::greater(),
                           [&](NodeId id) { return concern_for(atlas, id); });
  shown.resize(std::min(shown.size(), kMostHostBoxes));
  std::ranges::stable_sort(shown, {}, [&](NodeId id) { return position[number(id)]; });
  if (!shown.empty()) row.groups = {boxes_of(atlas, shown)};
  return row;
}

}  // namespace

std::vector<MapRow> lay_out(const Atlas& atlas) {
  SwitchesByTier switches;
  for (const NodeId id : atlas.fabric().ids()) {
    if (atlas.fabric().node(id).is_switch()) switches[atlas.tier_of(id)].push_back(id);
  }
  for (auto& [tier, nodes] : switches) sort_naturally(atlas.fabric(), nodes);
  std::vector<MapRow> rows;
  for (const auto& [tier, nodes] : switches) {
    // A long chain of switches has as many tiers, and grouping each would take quadratic time.
    constexpr unsigned kHighestGrouped = 4;
    const bool is_top = tier > 2 && tier == switches.rbegin()->first;
    rows.push_back({tier, nodes.size(),
                    tier > kHighestGrouped ? std::vector<Group>{boxes_of(atlas, nodes)}
                                           : grouped(atlas, switches, tier, is_top ? tier - 1 : 1,
                                                     std::max(tier, 2U))});
  }
  std::ranges::reverse(rows);
  if (MapRow hosts = host_row(atlas, rows); hosts.nodes != 0) rows.push_back(std::move(hosts));
  return rows;
}

}  // namespace ibwarden::report
