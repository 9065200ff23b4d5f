#pragma once

#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/sweep/multicast.hpp"

// What a change of master did to the multicast groups.
namespace ibwarden::sm {

bool is_whole(const sweep::GroupState& group);
// Whether a loss in this group fails a drill, so that the drill should wait for the members to
// rejoin.
bool is_serious(const sweep::GroupState& loss);

void report_losses(const std::vector<sweep::GroupState>& losses, const Snapshot& after,
                   Report& report);

}  // namespace ibwarden::sm
