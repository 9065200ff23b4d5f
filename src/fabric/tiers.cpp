#include "ibwarden/fabric/tiers.hpp"

#include <boost/graph/breadth_first_search.hpp>

#include <array>

#include "ibwarden/fabric/graph.hpp"

namespace ibwarden {

Tiers::Tiers(const Fabric& fabric) : tiers_(fabric.nodes().size()) {
  std::vector<Graph::vertex_descriptor> hosts;
  for (const NodeId id : fabric.ids()) {
    const Node& node = fabric.node(id);
    if (!node.is_switch() && !node.is_aggregation_node()) hosts.push_back(number(id));
  }
  boost::queue<Graph::vertex_descriptor> queue;
  std::vector<boost::default_color_type> colours(tiers_.size(), boost::white_color);
  boost::breadth_first_visit(
      graph_of(fabric), hosts.begin(), hosts.end(), queue,
      boost::make_bfs_visitor(boost::record_distances(tiers_.data(), boost::on_tree_edge())),
      colours.data());
  for (const NodeId id : fabric.ids()) {
    unsigned& tier = tiers_[number(id)];
    tier = fabric.node(id).is_switch() ? std::max(tier, 1U) : 0;
  }
}

std::string tier_name(unsigned tier) {
  constexpr std::array kNames = {"host", "leaf", "spine", "core"};
  return tier < kNames.size() ? kNames[tier] : fmt::format("tier {}", tier);
}

}  // namespace ibwarden
