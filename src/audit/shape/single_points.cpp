#include <boost/graph/depth_first_search.hpp>

#include "ibwarden/fabric/graph.hpp"
#include "shape.hpp"

namespace ibwarden::audit {
namespace {

// A switch in a depth-first tree. As in Tarjan's search for bridges, a subtree from which no cable
// leads above its parent hangs on that parent alone.
struct Branch {
  std::size_t order = 0;
  std::size_t highest_reached = 0;
  std::optional<NodeId> parent;
  NodeId root{};
  std::size_t own_hosts = 0;
  std::size_t hosts = 0;             // of the subtree
  std::vector<std::size_t> hanging;  // the hosts of each subtree that hangs on this switch alone
};

class SinglePointFinder {
 public:
  explicit SinglePointFinder(const Shape& shape)
      : shape_(shape), fabric_(shape.fabric), branches_(fabric_.nodes().size()) {
    walk();
    std::for_each(order_.rbegin(), order_.rend(), [&](NodeId id) { sum_up(id); });
  }

  void report_to(Report& report) const {
    std::multimap<std::size_t, NodeId, std::greater<>> cables;
    std::multimap<std::size_t, NodeId, std::greater<>> switches;
    for (const NodeId id : order_) {
      if (shape_.explained[number(id)]) continue;
      if (const std::size_t hosts = cut_off_by_cable(id)) cables.emplace(hosts, id);
      if (const std::size_t hosts = cut_off_by_switch(id)) switches.emplace(hosts, id);
    }
    const auto note = [](std::size_t hosts) {
      return "would cut off " + text::counted(hosts, "host port");
    };
    Places places;
    for (const auto& [hosts, id] : cables)
      add_cable(places, fabric_, ports_to_parent(id).front(), note(hosts));
    for (const auto& [hosts, id] : switches)
      places.emplace_back(noted_place(fabric_, id, note(hosts)));
    std::vector<std::string> kinds;
    if (!cables.empty()) kinds.push_back(text::counted(cables.size(), "cable"));
    if (!switches.empty()) kinds.push_back(text::counted(switches.size(), "switch"));
    if (places.empty()) return;
    report.add(rules::topology_single_point, std::move(places),
               text::listed(kinds) + (cables.size() + switches.size() == 1
                                          ? " is a single point of failure"
                                          : " are single points of failure"));
  }

 private:
  struct Walker : boost::default_dfs_visitor {
    SinglePointFinder* finder;

    void discover_vertex(Graph::vertex_descriptor vertex, const Graph&) const {
      const auto id = static_cast<NodeId>(vertex);
      if (!finder->fabric_.node(id).is_switch()) return;
      Branch& branch = finder->branches_[vertex];
      branch.order = branch.highest_reached = finder->order_.size();
      branch.root = branch.parent ? finder->at(*branch.parent).root : id;
      finder->order_.push_back(id);
    }
    void tree_edge(Graph::edge_descriptor edge, const Graph& graph) const {
      finder->branches_[boost::target(edge, graph)].parent =
          static_cast<NodeId>(boost::source(edge, graph));
    }
  };

  const Branch& at(NodeId id) const { return branches_[number(id)]; }
  std::size_t all_hosts(NodeId id) const { return at(at(id).root).hosts; }

  void walk() {
    boost::depth_first_search(switch_graph_of(fabric_), boost::visitor(Walker{{}, this}));
  }

  void sum_up(NodeId id) {
    Branch& branch = branches_[number(id)];
    for (const Port& port : fabric_.node(id).ports) {
      if (!port.peer) continue;
      const NodeId other = port.peer->node;
      branch.own_hosts += shape_.is_host(other) ? 1 : 0;
      if (fabric_.node(other).is_switch() && other != branch.parent) {
        branch.highest_reached = std::min(branch.highest_reached, at(other).order);
      }
    }
    branch.hosts += branch.own_hosts;
    if (!branch.parent) return;
    Branch& parent = branches_[number(*branch.parent)];
    parent.hosts += branch.hosts;
    parent.highest_reached = std::min(parent.highest_reached, branch.highest_reached);
    if (branch.highest_reached >= parent.order) parent.hanging.push_back(branch.hosts);
  }

  std::vector<PortRef> ports_to_parent(NodeId id) const {
    std::vector<PortRef> ports = fabric_.ports_of(id);
    std::erase_if(ports, [&](PortRef port) {
      return !fabric_.port(port).peer || fabric_.port(port).peer->node != at(id).parent;
    });
    return ports;
  }

  // The larger side of a cut is taken to be the fabric.
  std::size_t cut_off_by_cable(NodeId id) const {
    const Branch& branch = at(id);
    if (!branch.parent || shape_.explained[number(*branch.parent)] ||
        branch.highest_reached < branch.order || ports_to_parent(id).size() > 1) {
      return 0;
    }
    return std::min(branch.hosts, all_hosts(id) - branch.hosts);
  }

  std::size_t cut_off_by_switch(NodeId id) const {
    const std::size_t others = all_hosts(id) - at(id).own_hosts;
    std::size_t above = others;
    std::size_t largest = 0;
    for (const std::size_t hosts : at(id).hanging) {
      above -= hosts;
      largest = std::max(largest, hosts);
    }
    return others - std::max(largest, above);
  }

  const Shape& shape_;
  const Fabric& fabric_;
  std::vector<Branch> branches_;
  std::vector<NodeId> order_;
};

}  // namespace

void check_single_points(const Shape& shape, Report& report) {
  // A second way may lie in the part that was not seen.
  const bool whole = std::ranges::all_of(shape.fabric.ids(), [&](NodeId id) {
    return !shape.fabric.node(id).is_switch() || shape.sight.sees_all_of(id);
  });
  if (whole) return SinglePointFinder(shape).report_to(report);
  report.not_checked.push_back({"single points of failure", "some cables were not seen"});
}

}  // namespace ibwarden::audit
