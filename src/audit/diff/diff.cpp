#include "ibwarden/audit/diff.hpp"

#include <algorithm>

#include "cabling/rewiring.hpp"
#include "cabling/sight.hpp"
#include "comparisons.hpp"
#include "ibwarden/fabric/names.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit {
namespace {

// For a node or link that only one snapshot has, tells whether the other snapshot shows that it is
// absent, or merely did not see it.
class Absences {
 public:
  Absences(const Fabric& has, const Snapshot& lacks,
           const std::vector<std::optional<NodeId>>& there)
      : sight_(lacks), there_(there), unseen_(there.size()) {
    // An absent node may be anywhere behind a port that was not seen through, or behind such a
    // node.
    std::vector<NodeId> reached;
    const auto reach = [&](NodeId id) {
      if (there_[number(id)] || unseen_[number(id)]) return;
      unseen_[number(id)] = true;
      reached.push_back(id);
    };
    const bool strangers = std::ranges::count(there, std::optional<NodeId>()) == std::ssize(there);
    for (const NodeId id : has.ids()) {
      if (sight_.blind() || (strangers && !sight_.complete())) reach(id);
      for (const Port& port : has.node(id).ports) {
        if (port.peer && there_[number(port.peer->node)] && !sees(*port.peer)) reach(id);
      }
    }
    while (!reached.empty()) {
      const NodeId id = reached.back();
      reached.pop_back();
      for (const Port& port : has.node(id).ports) {
        if (port.peer) reach(port.peer->node);
      }
    }
  }

  bool unseen(NodeId id) const { return unseen_[number(id)]; }

  bool unseen(const Link& link) const {
    const auto hidden = [&](PortRef end) {
      return there_[number(end.node)] ? !sees(end) : unseen(end.node);
    };
    return sight_.blind() || (hidden(link.a) && hidden(link.b));
  }

 private:
  bool sees(PortRef end) const { return sight_.sees({there_[number(end.node)].value(), end.port}); }

  Sight sight_;
  const std::vector<std::optional<NodeId>>& there_;
  std::vector<bool> unseen_;
};

// Some dumps lack an adapter's GUID, and some give its port's GUID instead.
bool is_other_hardware(const Node& a, const Node& b) {
  const auto has_port_guid = [](const Node& node, Guid guid) {
    return std::ranges::count(node.ports, guid, &Port::guid) != 0;
  };
  if (a.guid == b.guid || a.guid == Guid{} || b.guid == Guid{}) return false;
  return !has_port_guid(a, b.guid) && !has_port_guid(b, a.guid);
}

void compare_nodes(const Comparison& both, const Absences& gone, const Absences& come, Diff& diff) {
  for (const NodeId id : both.before.fabric.ids()) {
    const auto successor = both.matching.forward[number(id)];
    if (!successor) {
      (gone.unseen(id) ? diff.nodes_unseen : diff.nodes_removed).push_back(id);
      continue;
    }
    const Node& was = both.before.fabric.node(id);
    const Node& is = both.after.fabric.node(*successor);
    // A description that was not read is empty.
    if (is_other_hardware(was, is)) {
      diff.nodes_replaced.push_back({id, *successor});
    } else if (!was.description.empty() && !is.description.empty() &&
               name_key(was.description) != name_key(is.description)) {
      diff.nodes_renamed.push_back({id, *successor});
    }
  }
  for (const NodeId id : both.after.fabric.ids()) {
    if (both.matching.backward[number(id)]) continue;
    (come.unseen(id) ? diff.nodes_first_seen : diff.nodes_added).push_back(id);
  }
}

// Returns false if either rate is not known.
bool compare_link_rates(const Link& before, const Link& after, Diff& diff) {
  if (!before.rate.known() || !after.rate.known()) return false;
  if (before.rate == after.rate) return true;
  const bool faster = after.rate.bits_per_second() > before.rate.bits_per_second();
  (faster ? diff.links_sped_up : diff.links_slowed).push_back({before, after});
  return true;
}

Link seen_from(Link link, PortRef end) {
  if (link.a != end) std::swap(link.a, link.b);
  return link;
}

void compare_links(const Comparison& both, const Absences& gone, const Absences& come, Diff& diff) {
  const Fabric& fabric = both.after.fabric;
  const std::vector<Link> old_links = both.before.fabric.links();
  std::vector<WantedCable> wanted;
  wanted.reserve(old_links.size());
  for (const Link& link : old_links) wanted.push_back({both.now(link.a), both.now(link.b)});
  Rewiring rewiring = find_rewiring(fabric, wanted);

  std::size_t unrated = 0;
  for (const std::size_t cable : rewiring.kept) {
    if (!compare_link_rates(old_links[cable], fabric.link_at(wanted[cable][0].value()), diff))
      ++unrated;
  }
  for (const Rewiring::Swap& swap : rewiring.swaps) {
    rewiring.moves.insert(rewiring.moves.end(), swap.moves.begin(), swap.moves.end());
  }
  for (const auto& [cable, end] : rewiring.moves) {
    const Link& was = old_links[cable];
    const PortRef stayed = wanted[cable][end].value();
    diff.links_moved.push_back(
        {seen_from(was, end == 0 ? was.a : was.b), seen_from(fabric.link_at(stayed), stayed)});
    if (!compare_link_rates(was, fabric.link_at(stayed), diff)) ++unrated;
  }
  if (unrated != 0) {
    diff.not_compared.push_back({"the rates of " + text::counted(unrated, "link"),
                                 "one or both snapshots lack their width or speed"});
  }
  for (const std::size_t cable : rewiring.lacking) {
    const Link& link = old_links[cable];
    (gone.unseen(link) ? diff.links_unseen : diff.links_removed).push_back(link);
  }
  for (const Link& link : rewiring.extra) {
    (come.unseen(link) ? diff.links_first_seen : diff.links_added).push_back(link);
  }
}

}  // namespace

bool Diff::empty() const {
  return nodes_added.empty() && nodes_removed.empty() && nodes_replaced.empty() &&
         nodes_renamed.empty() && links_added.empty() && links_removed.empty() &&
         links_moved.empty() && links_slowed.empty() && links_sped_up.empty() &&
         lids_changed.empty() && !master_changed && managers_changed.empty() &&
         settings_changed.empty();
}

Diff compare(const Snapshot& before, const Snapshot& after) {
  const Comparison both{before, after,
                        match_nodes(before.fabric, after.fabric, NamesMayDiffer::yes)};
  const Absences gone(before.fabric, after, both.matching.forward);
  const Absences come(after.fabric, before, both.matching.backward);
  Diff diff{.successors = both.matching.forward};
  compare_nodes(both, gone, come, diff);
  compare_links(both, gone, come, diff);
  compare_settings(both, diff);
  compare_managers(both, diff);
  return diff;
}

}  // namespace ibwarden::audit
