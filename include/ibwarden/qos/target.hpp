#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/qos/opensm/ports.hpp"
#include "ibwarden/qos/policy.hpp"

namespace ibwarden::qos {

// Whether a port is at either end of the link inside a switch to its aggregation node.
bool is_on_aggregation_link(const Fabric& fabric, PortRef port);

// Ports that OpenSM would program alike.
struct PortProfile {
  opensm::PortFacts facts;
  std::vector<PortRef> ports;  // empty if the profile is assumed
  // Without the high table, these small ports limit no class: they only have to serve every lane.
  bool is_aggregation_link = false;

  // A switch's own port carries only management traffic, so it limits no class.
  bool carries_data() const { return facts.kind != opensm::PortKind::switch_management; }
};

// The fabric that files are compiled for, or judged against.
struct Target {
  std::vector<PortProfile> profiles;
  unsigned data_vls = 8;             // this and the next two are the smallest of any port
  unsigned offered_vls = 8;          // with no limit in opensm.conf
  unsigned arbitration_entries = 8;  // in either table
  unsigned mtu = 4096;               // the largest, since it is the hardest on weights
  double link_rate = 100e9;          // the commonest, in bits a second
  bool lanes_assumed = true;
  bool rate_assumed = true;
  std::vector<NotChecked> assumptions;
  const Snapshot* snapshot = nullptr;
};

// The snapshot's number of lanes overrides the stated number. If both give an MTU or a table size,
// the larger MTU and the smaller table are used. Anything that neither gives is assumed. `options`
// limit the lanes, and have been through fill_in_omitted_keys(). If they omit max_op_vls, each port
// is taken to keep the lanes that it runs.
Target describe_target(const FabricFacts& stated, const Snapshot* snapshot,
                       const opensm::Options& options);

// "4 data lanes, 8 arbitration entries, MTU 4096".
std::string to_string(const Target& target);

}  // namespace ibwarden::qos
