#pragma once

#include "ibwarden/fabric/adaptive.hpp"
#include "ibwarden/mad/request.hpp"

// AdaptiveRoutingInfo, of Mellanox and NVIDIA switches. Other vendors' devices may use the same
// attribute ID for something else.
namespace ibwarden::mad {

bool may_offer_adaptive_routing(const Node& node);
Request adaptive_routing_info();
AdaptiveRouting decode_adaptive_routing(Data data);

}  // namespace ibwarden::mad
