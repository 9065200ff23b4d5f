#pragma once

#include <cstddef>
#include <optional>
#include <unordered_map>
#include <vector>

#include "ibwarden/fabric/node.hpp"

namespace ibwarden {

// One cable. A switch's end comes before an adapter's.
struct Link {
  PortRef a;
  PortRef b;
  LinkRate rate;  // where the ends disagree, the lower width and the lower speed
};

// Nodes and the cables between their ports. graph.hpp gives it to Boost.Graph's algorithms.
class Fabric {
 public:
  // Above what one subnet's 49,151 LIDs allow. Past them, add() and grow() throw Error.
  static constexpr std::size_t kMostNodes = 65'536;
  static constexpr std::size_t kMostPorts = 1'500'000;

  NodeId add(Node node);
  // Gives a node at least this many ports.
  void grow(NodeId id, unsigned port_count);
  // Both ports must exist and be free.
  void connect(PortRef a, PortRef b);

  const std::vector<Node>& nodes() const { return nodes_; }
  std::vector<NodeId> ids() const;
  // References last until the next add() or grow().
  const Node& node(NodeId id) const { return nodes_.at(number(id)); }
  Node& node(NodeId id) { return nodes_.at(number(id)); }
  const Port& port(PortRef ref) const { return node(ref.node).port(ref.port); }
  Port& port(PortRef ref) { return node(ref.node).port(ref.port); }
  // For a switch's external port, this is the switch's LID.
  Lid lid(PortRef ref) const { return node(ref.node).addressed_port(ref.port).lid; }

  // The first node that was added with this GUID.
  std::optional<NodeId> find(Guid guid) const;
  // Every port of a node, a switch's port 0 included.
  std::vector<PortRef> ports_of(NodeId id) const;
  std::vector<Link> links() const;
  // The cable in a port that has one.
  Link link_at(PortRef ref) const;

  bool operator==(const Fabric& other) const { return nodes_ == other.nodes_; }

 private:
  void count_ports(std::size_t more);

  std::vector<Node> nodes_;
  std::unordered_map<Guid, NodeId> by_guid_;
  std::size_t port_total_ = 0;
};

}  // namespace ibwarden
