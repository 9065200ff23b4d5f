#include "matching.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "ibwarden/fabric/names.hpp"

namespace ibwarden::audit {
namespace {

class NodeMatcher {
 public:
  NodeMatcher(const Fabric& from, const Fabric& to, NamesMayDiffer names_may_differ)
      : from_(from), to_(to), names_may_differ_(names_may_differ) {
    matching_.forward.resize(from.nodes().size());
    matching_.backward.resize(to.nodes().size());
  }

  Matching match() && {
    match_by([](const Node& node) { return node.guid; });
    match_by([](const Node& node) { return has_own_name(node) ? name_key(node.name()) : ""; });
    match_by_place();
    return std::move(matching_);
  }

 private:
  void pair(NodeId from, NodeId to) {
    matching_.forward[number(from)] = to;
    matching_.backward[number(to)] = from;
  }

  // Pairs two nodes only if each is the only node on its side with that key.
  template <typename KeyOf>
  void match_by(KeyOf key_of) {
    struct Holders {
      std::size_t from_count = 0;
      std::size_t to_count = 0;
      NodeId from{};
      NodeId to{};
    };
    using Key = decltype(key_of(Node()));
    std::unordered_map<Key, Holders> by_key;
    for (const NodeId id : from_.ids()) {
      if (matching_.forward[number(id)]) continue;
      Holders& holders = by_key[key_of(from_.node(id))];
      ++holders.from_count;
      holders.from = id;
    }
    for (const NodeId id : to_.ids()) {
      if (matching_.backward[number(id)]) continue;
      Holders& holders = by_key[key_of(to_.node(id))];
      ++holders.to_count;
      holders.to = id;
    }
    for (const auto& [key, holders] : by_key) {
      if (key != Key{} && holders.from_count == 1 && holders.to_count == 1 &&
          from_.node(holders.from).type == to_.node(holders.to).type) {
        pair(holders.from, holders.to);
      }
    }
  }

  // Each match may identify more nodes: a replaced switch, for example, identifies its aggregation
  // node.
  void match_by_place() {
    std::vector<NodeId> waiting = from_.ids();
    std::vector<bool> is_waiting(waiting.size(), true);
    for (std::size_t next = 0; next < waiting.size(); ++next) {
      const NodeId id = waiting[next];
      is_waiting[number(id)] = false;
      const auto successor = matching_.forward[number(id)] ? std::nullopt : in_place_of(id);
      if (!successor) continue;
      pair(id, *successor);
      for (const Port& port : from_.node(id).ports) {
        if (!port.peer || is_waiting[number(port.peer->node)]) continue;
        is_waiting[number(port.peer->node)] = true;
        waiting.push_back(port.peer->node);
      }
    }
  }

  // The unmatched node that more than half of this node's former neighbour ports now lead to. Ports
  // that are now empty do not count.
  std::optional<NodeId> in_place_of(NodeId id) const {
    std::map<NodeId, std::size_t> votes;
    std::size_t cables = 0;
    for (const Port& port : from_.node(id).ports) {
      const auto far = port.peer ? matching_.forward[number(port.peer->node)] : std::nullopt;
      if (!far || !to_.node(*far).has_port(port.peer->port)) continue;
      if (const auto now = to_.port({*far, port.peer->port}).peer) {
        ++cables;
        ++votes[now->node];
      }
    }
    for (const auto& [other, count] : votes) {
      if (2 * count > cables && !matching_.backward[number(other)] &&
          may_succeed(from_.node(id), to_.node(other))) {
        return other;
      }
    }
    return std::nullopt;
  }

  bool may_succeed(const Node& old_node, const Node& new_node) const {
    return old_node.type == new_node.type &&
           (names_may_differ_ == NamesMayDiffer::yes || !has_own_name(old_node) ||
            !has_own_name(new_node) || name_key(old_node.name()) == name_key(new_node.name()));
  }

  const Fabric& from_;
  const Fabric& to_;
  NamesMayDiffer names_may_differ_;
  Matching matching_;
};

}  // namespace

Matching match_nodes(const Fabric& from, const Fabric& to, NamesMayDiffer names_may_differ) {
  return NodeMatcher(from, to, names_may_differ).match();
}

}  // namespace ibwarden::audit
