#include "shape/single_points.hpp"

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
  SinglePointFinder(const Fabric& fabric, const Explained& explained)
      : fabric_(fabric), explained_(explained), branches_(fabric_.nodes().size()) {
    walk();
    std::for_each(order_.rbegin(), order_.rend(), [&](NodeId id) { sum_up(id); });
  }

  std::vector<SinglePoint> points() const {
    std::vector<SinglePoint> found;
    for (const NodeId id : order_) {
      if (explained_[number(id)]) continue;
      if (const std::size_t hosts = cut_off_by_cable(id)) {
        found.push_back({ports_to_parent(id).front(), hosts});
      }
      if (const std::size_t hosts = cut_off_by_switch(id)) {
        found.push_back({{id, kManagementPort}, hosts});
      }
    }
    std::ranges::stable_sort(found, std::greater(), [](const SinglePoint& point) {
      return std::pair(!point.is_switch(), point.host_ports);
    });
    return found;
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
      const Node& node = fabric_.node(other);
      branch.own_hosts += node.is_switch() || node.is_aggregation_node() ? 0 : 1;
      if (node.is_switch() && other != branch.parent) {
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
    if (!branch.parent || explained_[number(*branch.parent)] ||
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

  const Fabric& fabric_;
  const Explained& explained_;
  std::vector<Branch> branches_;
  std::vector<NodeId> order_;
};

}  // namespace

bool sees_every_trunk(const Snapshot& snapshot) {
  const Sight sight(snapshot);
  return std::ranges::all_of(snapshot.fabric.ids(), [&](NodeId id) {
    return !snapshot.fabric.node(id).is_switch() || sight.sees_all_of(id);
  });
}

std::vector<SinglePoint> single_points_of(const Fabric& fabric, Explained explained) {
  explained.resize(fabric.nodes().size());
  return SinglePointFinder(fabric, explained).points();
}

Places places_of_single_points(const Fabric& fabric, const std::vector<SinglePoint>& points) {
  Places places;
  for (const SinglePoint& point : points) {
    std::string note = "would cut off " + text::counted(point.host_ports, "host port");
    if (point.is_switch()) {
      places.emplace_back(noted_place(fabric, point.port.node, std::move(note)));
    } else {
      add_cable(places, fabric, point.port, std::move(note));
    }
  }
  return places;
}

std::string count_single_points(const std::vector<SinglePoint>& points) {
  const std::size_t switches = std::ranges::count_if(points, &SinglePoint::is_switch);
  std::vector<std::string> kinds;
  if (switches != points.size()) kinds.push_back(text::counted(points.size() - switches, "cable"));
  if (switches != 0) kinds.push_back(text::counted(switches, "switch"));
  return text::listed(kinds);
}

void check_single_points(const Shape& shape, Report& report) {
  if (!sees_every_trunk(shape.snapshot)) {
    report.not_checked.push_back({"single points of failure", "some cables were not seen"});
    return;
  }
  const std::vector<SinglePoint> points = single_points_of(shape.fabric, shape.explained);
  if (points.empty()) return;
  report.add(rules::topology_single_point, places_of_single_points(shape.fabric, points),
             count_single_points(points) + (points.size() == 1 ? " is a single point of failure"
                                                               : " are single points of failure"));
}

}  // namespace ibwarden::audit
