#pragma once

#include <string_view>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/fabric/route.hpp"
#include "ibwarden/fabric/select.hpp"

namespace ibwarden::audit {

using Endpoint = RouteEnd;
using ibwarden::Fate;
using ibwarden::follow;
using ibwarden::OutputOf;
using ibwarden::Route;

// By name, NAME/PORT, GUID or LID. Throws Error unless that is one port.
inline Endpoint select_endpoint(const Fabric& fabric, std::string_view words) {
  return Resolver(fabric).route_end(words);
}

// Each hop's rate, lane, share and errors. Only the gaps on the route make it incomplete.
Report trace(Snapshot snapshot, const Route& route, ServiceLevel sl);

}  // namespace ibwarden::audit
