#pragma once

#include <string>
#include <unordered_set>

#include "cabling.hpp"
#include "planned_cables.hpp"

namespace ibwarden::audit {

// Gathers the nodes whose shape a plan's findings account for: the ends of the cables that were
// reported. A host's cable says nothing of its switch's uplinks, so it does not count for the
// switch.
class FaultyEnds {
 public:
  FaultyEnds(const Fabric& fabric, const PlannedCables& planned);

  void add(PortRef a, PortRef b);
  // The cable that is in the port now, if any.
  void add_cable_in(PortRef port);
  // A missing cable marks all of a host's adapters, because topology.missing-adapter is about the
  // host.
  void add_missing(PortRef a, PortRef b);
  void add_missing(const PlannedCables::Dangling& cable);

  Explained explained() &&;

 private:
  void add_host_of(NodeId id);

  const Fabric& fabric_;
  Explained nodes_;
  std::unordered_set<std::string> absent_switches_;
  std::unordered_set<std::string> hosts_;
};

}  // namespace ibwarden::audit
