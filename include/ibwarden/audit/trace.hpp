#pragma once

#include "ibwarden/fabric/adaptive.hpp"
#include "ibwarden/fabric/report.hpp"
#include "ibwarden/fabric/select.hpp"
#include "ibwarden/tenants/words.hpp"

namespace ibwarden::audit {

using Endpoint = RouteEnd;
using ibwarden::Fate;
using ibwarden::follow;
using ibwarden::OutputOf;
using ibwarden::Route;

// Each hop's rate, lane, share and errors, and the partitions in which the ends can talk. The
// report is incomplete only if a gap lies on the route, or on another path that adaptive routing
// may take for this SL. Without `others`, those paths come from the snapshot's tables.
Report trace(Snapshot snapshot, const Route& route, ServiceLevel sl,
             const tenants::PartitionNames& names = {}, std::optional<OtherWays> others = {});

}  // namespace ibwarden::audit
