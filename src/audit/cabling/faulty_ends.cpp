#include "faulty_ends.hpp"

#include "ibwarden/fabric/names.hpp"
#include "ibwarden/fabric/select.hpp"

namespace ibwarden::audit {
namespace {

// "gpu07" for "GPU07.example.org mlx5_0".
std::string bare_host_key(const std::string& name) {
  const std::string key = name_key(name);
  return key.substr(0, key.find_first_of(" ."));
}

}  // namespace

FaultyEnds::FaultyEnds(const Fabric& fabric, const PlannedCables& planned)
    : fabric_(fabric), nodes_(fabric.nodes().size()) {
  for (const PlannedCables::Dangling& cable : planned.dangling) {
    for (const PlannedCables::Absent& end : cable.absent) {
      if (end.of_a_switch) absent_switches_.insert(name_key(end.place.node));
    }
  }
}

void FaultyEnds::add(PortRef a, PortRef b) {
  const bool trunk = fabric_.node(a.node).is_switch() && fabric_.node(b.node).is_switch();
  for (const NodeId id : {a.node, b.node}) {
    if (trunk || !fabric_.node(id).is_switch()) nodes_[number(id)] = true;
  }
}

void FaultyEnds::add_cable_in(PortRef port) {
  if (const auto peer = fabric_.port(port).peer) add(port, *peer);
}

void FaultyEnds::add_missing(PortRef a, PortRef b) {
  add(a, b);
  add_host_of(a.node);
  add_host_of(b.node);
}

void FaultyEnds::add_missing(const PlannedCables::Dangling& cable) {
  bool to_a_switch = false;
  for (const PlannedCables::Absent& end : cable.absent) {
    to_a_switch = absent_switches_.contains(name_key(end.place.node));
    if (!to_a_switch) hosts_.insert(bare_host_key(end.place.node));
  }
  if (!cable.port) return;
  if (to_a_switch) nodes_[number(cable.port->node)] = true;
  add_host_of(cable.port->node);
}

void FaultyEnds::add_host_of(NodeId id) {
  if (!fabric_.node(id).is_switch()) hosts_.insert(bare_host_key(fabric_.node(id).name()));
}

Explained FaultyEnds::explained() && {
  for (const NodeId id : fabric_.ids()) {
    const Node& node = fabric_.node(id);
    if (!node.is_switch() && hosts_.contains(bare_host_key(node.name()))) nodes_[number(id)] = true;
  }
  return std::move(nodes_);
}

}  // namespace ibwarden::audit
