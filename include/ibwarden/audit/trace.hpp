#pragma once

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/fabric/route.hpp"
#include "ibwarden/fabric/select.hpp"

namespace ibwarden::audit {

using Endpoint = RouteEnd;
using ibwarden::Fate;
using ibwarden::follow;
using ibwarden::OutputOf;
using ibwarden::Route;

// Each hop's rate, lane, share and errors. Only the gaps on the route make it incomplete.
Report trace(Snapshot snapshot, const Route& route, ServiceLevel sl);

}  // namespace ibwarden::audit
