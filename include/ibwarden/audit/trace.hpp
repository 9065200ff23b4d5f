#pragma once

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/fabric/route.hpp"
#include "ibwarden/fabric/select.hpp"
#include "ibwarden/tenants/words.hpp"

namespace ibwarden::audit {

using Endpoint = RouteEnd;
using ibwarden::Fate;
using ibwarden::follow;
using ibwarden::OutputOf;
using ibwarden::Route;

// Each hop's rate, lane, share and errors, and the partitions in which the ends can talk. Only the
// gaps on the route make it incomplete.
Report trace(Snapshot snapshot, const Route& route, ServiceLevel sl,
             const tenants::PartitionNames& names = {});

}  // namespace ibwarden::audit
