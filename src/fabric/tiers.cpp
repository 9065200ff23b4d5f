#include "ibwarden/fabric/tiers.hpp"

#include <boost/pending/disjoint_sets.hpp>

#include <algorithm>
#include <array>
#include <numeric>

#include "ibwarden/fabric/names.hpp"

namespace ibwarden {
namespace {

// The switches alone. Every list here is by NodeId.
struct Backbone {
  explicit Backbone(const Fabric& fabric)
      : neighbours(fabric.nodes().size()), hosts(neighbours.size()), trunks(neighbours.size()) {
    for (const NodeId id : fabric.ids()) {
      if (!fabric.node(id).is_switch()) continue;
      const unsigned self = switches.emplace_back(number(id));
      std::vector<unsigned>& others = neighbours[self];
      for (const Port& port : fabric.node(id).ports) {
        if (!port.peer || port.peer->node == id) continue;
        const Node& peer = fabric.node(port.peer->node);
        if (peer.is_switch()) others.push_back(number(port.peer->node));
        if (!peer.is_switch() && !peer.is_aggregation_node()) ++hosts[self];
      }
      trunks[self] = others.size();
      std::ranges::sort(others);
      others.erase(std::unique(others.begin(), others.end()), others.end());
    }
  }

  double host_share(unsigned id) const {
    return hosts[id] == 0 ? 0 : hosts[id] / static_cast<double>(hosts[id] + trunks[id]);
  }

  std::vector<unsigned> switches;
  std::vector<std::vector<unsigned>> neighbours;
  std::vector<unsigned> hosts;
  std::vector<unsigned> trunks;  // cables to other switches
};

// The switches by their distance from some leaves, which are at 1. Those out of reach are at 0.
struct Layers {
  Layers(const Backbone& backbone, std::vector<unsigned> leaves)
      : order(std::move(leaves)), height(backbone.hosts.size()), joins(height.size()) {
    for (const unsigned leaf : order) height[leaf] = 1;
    for (std::size_t next = 0; next < order.size(); ++next) {
      for (const unsigned other : backbone.neighbours[order[next]]) {
        if (height[other] != 0) continue;
        height[other] = height[order[next]] + 1;
        order.push_back(other);
      }
    }
    find_joins(backbone);
  }

  std::vector<unsigned> below(const Backbone& backbone, unsigned id) const {
    std::vector<unsigned> lower = backbone.neighbours[id];
    std::erase_if(lower, [&](unsigned other) { return height[other] >= height[id]; });
    return lower;
  }

  // A switch is above others only if it joins parts that the lower layers leave apart.
  void find_joins(const Backbone& backbone) {
    boost::disjoint_sets_with_storage<> parts(height.size());
    for (auto first = order.begin(); first != order.end();) {
      const auto last = std::find_if(first, order.end(),
                                     [&](unsigned id) { return height[id] != height[*first]; });
      std::for_each(first, last, [&](unsigned id) {
        const std::vector<unsigned> lower = below(backbone, id);
        joins[id] = std::ranges::any_of(lower, [&](unsigned other) {
          return parts.find_set(other) != parts.find_set(lower.front());
        });
      });
      std::for_each(first, last, [&](unsigned id) {
        for (const unsigned other : below(backbone, id)) parts.union_set(id, other);
      });
      first = last;
    }
  }

  std::vector<unsigned> order;  // lowest first
  std::vector<unsigned> height;
  std::vector<bool> joins;
};

template <typename Predicate>
std::vector<unsigned> switches_where(const Backbone& backbone, Predicate holds) {
  std::vector<unsigned> ids = backbone.switches;
  std::erase_if(ids, [&](unsigned id) { return !holds(id); });
  return ids;
}

// Managers and storage are often plugged into a spine or a core, which stays what it is.
std::vector<unsigned> find_leaves(const Backbone& backbone) {
  double best = 0;
  for (const unsigned id : backbone.switches) best = std::max(best, backbone.host_share(id));
  const auto crowded = [&](unsigned id) {
    return backbone.hosts[id] > 0 && backbone.host_share(id) >= std::min(0.3, 0.6 * best);
  };
  const auto is_hub = [&](unsigned id) {
    const std::vector<unsigned>& others = backbone.neighbours[id];
    const std::size_t spokes = std::ranges::count_if(others, [&](unsigned other) {
      return crowded(other) && backbone.neighbours[other].size() < others.size();
    });
    return spokes >= 2 && 2 * spokes > others.size();
  };
  const Layers layers(
      backbone, switches_where(backbone, [&](unsigned id) { return crowded(id) && !is_hub(id); }));
  return switches_where(backbone,
                        [&](unsigned id) { return backbone.hosts[id] > 0 && !layers.joins[id]; });
}

// Beyond the top of the tree, a greater distance means a lower tier: these are leaves and pods
// whose hosts are off.
std::vector<unsigned> folded(const Backbone& backbone, const Layers& layers) {
  unsigned top = 2;
  for (const unsigned id : layers.order) top = layers.joins[id] ? layers.height[id] : top;
  std::vector<unsigned> tiers = layers.height;
  for (const unsigned id : layers.order) {
    if (layers.height[id] <= 2 || layers.joins[id]) continue;
    const std::vector<unsigned> lower = layers.below(backbone, id);
    const unsigned from =
        tiers[*std::ranges::max_element(lower, {}, [&](unsigned other) { return tiers[other]; })];
    const bool descends =
        layers.height[id] > top || lower.size() > 1 || from != layers.height[id] - 1;
    if (descends) tiers[id] = std::max(from, 2U) - 1;
  }
  return tiers;
}

// In a ring, a torus or a dragonfly, many cables run within a tier.
bool looks_like_a_tree(const Fabric& fabric, const Backbone& backbone,
                       const std::vector<unsigned>& tiers) {
  std::size_t level = 0;
  for (const unsigned id : backbone.switches) {
    for (const Port& port : fabric.node(NodeId{id}).ports) {
      const unsigned other = port.peer ? number(port.peer->node) : id;
      level += other != id && fabric.node(NodeId{other}).is_switch() && tiers[other] == tiers[id];
    }
  }
  return 3 * level <= std::reduce(backbone.trunks.begin(), backbone.trunks.end(), std::size_t{0});
}

// Some line boards of a director may serve hosts while others serve leaves. Its spine boards are
// above both kinds.
void raise_chassis_spines(const Fabric& fabric, const Backbone& backbone,
                          std::vector<unsigned>& tiers) {
  const auto board = [&](unsigned id) { return board_of(fabric.node(NodeId{id})); };
  for (const unsigned id : backbone.switches) {
    if (!is_spine_chip(fabric.node(NodeId{id}))) continue;
    unsigned highest = 0;
    for (const unsigned other : backbone.neighbours[id]) {
      if (board(other) && board(other)->kind == Board::Kind::line) {
        highest = std::max(highest, tiers[other]);
      }
    }
    tiers[id] = std::max(tiers[id], std::max(highest, 1U) + 1);
  }
}

}  // namespace

Tiers::Tiers(const Fabric& fabric) {
  const Backbone backbone(fabric);
  tiers_ = folded(backbone, Layers(backbone, find_leaves(backbone)));
  raise_chassis_spines(fabric, backbone, tiers_);
  is_tree_ = looks_like_a_tree(fabric, backbone, tiers_);
  if (!is_tree_) {
    const auto has_hosts = [&](unsigned id) { return backbone.hosts[id] > 0; };
    tiers_ = Layers(backbone, switches_where(backbone, has_hosts)).height;
  }
  for (const unsigned id : backbone.switches) tiers_[id] = std::max(tiers_[id], 1U);
}

std::string tier_name(unsigned tier) {
  constexpr std::array kNames = {"host", "leaf", "spine", "core"};
  return tier < kNames.size() ? kNames[tier] : fmt::format("tier {}", tier);
}

}  // namespace ibwarden
