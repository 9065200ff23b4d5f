#pragma once

#include "managers/site.hpp"

namespace ibwarden::rollout {

// For each manager, its place in the policy's `ha:`. Throws Error if that cannot be told.
std::vector<std::size_t> places_under_ha(const qos::Failover& ha,
                                         const std::vector<SiteManager>& managers);

}  // namespace ibwarden::rollout
