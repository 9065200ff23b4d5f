#pragma once

#include <boost/graph/adjacency_list.hpp>

#include "ibwarden/fabric/fabric.hpp"

// Boost is slow to compile, so include this only in the source files that run graph algorithms.
namespace ibwarden {

// A vertex's number is its NodeId, and each edge is a cable.
using Graph =
    boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS, boost::no_property, Link>;

// Only the cables between switches, since no packet passes through another node.
inline Graph switch_graph_of(const Fabric& fabric) {
  Graph graph(fabric.nodes().size());
  for (const Link& link : fabric.links()) {
    if (fabric.node(link.b.node).is_switch()) {
      boost::add_edge(number(link.a.node), number(link.b.node), link, graph);
    }
  }
  return graph;
}

}  // namespace ibwarden
