#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/fabric/select.hpp"

namespace ibwarden::audit {

// What is taken out of a fabric.
struct Outage {
  std::set<NodeId> switches;
  std::set<PortRef> cables;  // by the `a` of their Link
};

// Each word names switches, ports, or hosts, which stand for their cables. Throws Error for a word
// that names nothing or only part of its list, and for a port without a cable.
Outage outage_named(const Fabric& fabric, const std::vector<std::string>& words);

// What the outage would cost. With `hosts`, the report covers only those hosts and the subnet
// managers.
Report what_if(const Snapshot& snapshot, const Outage& taken_out,
               const std::optional<HostPorts>& hosts = std::nullopt);

}  // namespace ibwarden::audit
