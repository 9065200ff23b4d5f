#pragma once

#include <optional>
#include <set>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/packets/ways.hpp"

// Which port a set of hosts contends, and which hosts contend a port.
namespace ibwarden::verify {

// The output ports from one adapter's port to another's, or nothing if the snapshot cannot tell.
std::optional<std::vector<PortRef>> route_between(const Snapshot& snapshot, PortRef from,
                                                  PortRef to);

// The last port on the routes that is offered more than it can send, whose arbitration therefore
// decides what the receiver gets. If there is no such port, a lone sender contends its own port.
std::optional<PortRef> contended_port(const Fabric& fabric,
                                      const std::vector<std::vector<PortRef>>& routes);

// The same, over every port that packets of some SLs may take.
struct Meeting {
  std::vector<packets::Ways> ways;   // by sender
  std::set<PortRef> possible;        // ports that packets may take or avoid
  std::optional<PortRef> contended;  // only ever a port that every packet takes
  std::optional<PortRef> contended_by_tables;
};
// Nothing if the snapshot cannot tell a route.
std::optional<Meeting> meeting_of(const Snapshot& snapshot, const std::vector<PortRef>& senders,
                                  PortRef receiver, packets::Choices& choices);

// The most bits a second that these outputs can carry from their adapters to `to_switch`, or
// without it to the receiving adapter, if the switches spread the packets perfectly.
double most_brought_by(const Fabric& fabric, const std::set<PortRef>& outputs,
                       std::optional<NodeId> to_switch = std::nullopt);

// Senders and a receiver for which this is the contended port, on those SLs, whether or not the
// switches make use of their choices. Throws Error if there are none.
Report suggest_hosts(const Snapshot& snapshot, PortRef port, LevelSet levels = kEveryLevel);

}  // namespace ibwarden::verify
