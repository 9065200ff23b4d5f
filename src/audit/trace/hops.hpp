#pragma once

#include "ibwarden/audit/trace.hpp"
#include "trace/treatment.hpp"

namespace ibwarden::audit::tracing {

// The table of hops for people, and the member "hops" for programs.
void add_hops(Report& report, const Snapshot& snapshot, const Route& route,
              const std::vector<std::optional<Treatment>>& treatments);

// The same for the other paths of adaptive routing, with the member "other_hops". In the table,
// hops that are alike share a row.
void add_other_hops(Report& report, const Snapshot& snapshot, const OtherWays& ways,
                    const std::vector<std::optional<Treatment>>& treatments);

text::Json::Object port_json(const Fabric& fabric, PortRef port);

}  // namespace ibwarden::audit::tracing
