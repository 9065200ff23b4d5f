#pragma once

#include "ibwarden/fabric/report.hpp"

// Each table lists those of `nodes` that it is about, in order of name.
namespace ibwarden::report {

// What ibswitches, ibhosts and ibrouters answer.
Table node_table(const Fabric& fabric, std::vector<NodeId> nodes, NodeType type);

// What iblinkinfo answers: each port, with its state and what is cabled to it.
Table port_table(const Fabric& fabric, std::vector<NodeId> nodes);

}  // namespace ibwarden::report
