#pragma once

#include <optional>
#include <vector>

#include "ibwarden/fabric/report.hpp"

// Which port a set of hosts contends, and which hosts contend a port.
namespace ibwarden::verify {

// The output ports from one adapter's port to another's, or nothing if the snapshot cannot tell.
std::optional<std::vector<PortRef>> route_between(const Snapshot& snapshot, PortRef from,
                                                  PortRef to);

// The last port on the routes that is offered more than it can send, which is the one whose
// choices the receiver sees. If there is none, a lone sender contends its own port.
std::optional<PortRef> contended_port(const Fabric& fabric,
                                      const std::vector<std::vector<PortRef>>& routes);

// Senders and a receiver for which this is the contended port. Throws Error if there are none.
Report suggest_hosts(const Snapshot& snapshot, PortRef port);

}  // namespace ibwarden::verify
