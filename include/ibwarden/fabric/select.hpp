#pragma once

#include <string_view>
#include <vector>

#include "ibwarden/fabric/fabric.hpp"

namespace ibwarden {

// "gpu07" of "gpu07 mlx5_0", and "leaf3" of "MF0;leaf3:MQM8700/U1". Empty for a factory name.
std::string host_name(const Node& node);

// The nodes whose name, description or host name is `pattern`, in any letter case.
// "*" and "?" are wildcards.
std::vector<NodeId> nodes_named(const Fabric& fabric, std::string_view pattern);
// By the GUID of the node or of one of its ports.
std::vector<NodeId> nodes_with_guid(const Fabric& fabric, Guid guid);
std::vector<NodeId> nodes_with_lid(const Fabric& fabric, Lid lid);

// The one node that a user means by a name, "0xGUID" or a LID. Throws Error if none or several.
NodeId select_node(const Fabric& fabric, std::string_view words);
// "NODE/PORT". The port may be left out for a node that has only one cable.
PortRef select_port(const Fabric& fabric, std::string_view words);

}  // namespace ibwarden
