#pragma once

#include <optional>
#include <vector>

#include "ibwarden/audit/outage.hpp"

namespace ibwarden::audit::outage {

// A port of a host's adapter or of a router, with a cable.
bool is_endpoint(const Fabric& fabric, PortRef port);
std::vector<PortRef> endpoints_of(const Fabric& fabric);

// A copy without these cables and those of these switches. Every node keeps its NodeId.
Fabric without(Fabric fabric, const Outage& outage);

// What is still on the fabric after an outage. Where that splits it, the fabric is the piece with
// most of the hosts' ports; if no piece has more than half, it is the master's, or else the
// largest.
class Aftermath {
 public:
  // The fabric and the outage must outlive it.
  Aftermath(const Fabric& fabric, const Outage& outage, std::optional<PortRef> master);

  bool keeps(NodeId a_switch) const { return kept_[number(a_switch)]; }
  // Of any cabled port, and of a switch's own.
  bool keeps(PortRef port) const;

  // The switches that stay on, but are not kept.
  std::vector<NodeId> stranded() const;

 private:
  const Fabric& fabric_;
  const Outage& outage_;
  std::vector<bool> kept_;  // by NodeId, and true of all but switches
};

}  // namespace ibwarden::audit::outage
