#pragma once

#include <cstdint>
#include <optional>

#include "ibwarden/fabric/fabric.hpp"
#include "ibwarden/qos/opensm/options.hpp"

// From opensm.conf and what a port offers, to what the port holds once OpenSM has settled.
namespace ibwarden::qos::opensm {

struct PortFacts {
  PortKind kind = PortKind::adapter;
  // The lower VLCap of the link's two ends, as a count. OpenSM never gives a management port more
  // lanes than it runs, so there it is OperationalVLs.
  unsigned link_vls = 8;
  unsigned high_capacity = 8;  // both capacities are in entries
  unsigned low_capacity = 8;
  bool faces_switch = true;
  bool maps_sls = true;    // the port, or its switch, has the SL-mapping capability
  bool arbitrates = true;  // its own VLCap is more than one lane
  bool base_port0 = false;
  bool faces_router = false;

  auto operator<=>(const PortFacts&) const = default;
};

// An absent member is a setting that OpenSM does not change. With QoS off, every table is absent.
struct PortProgram {
  std::optional<std::uint8_t> operational_vls;  // a count
  std::optional<SlToVl> sl_to_vl;
  // A management port's map for inputs other than 0 comes from the qos_swe_ table.
  std::optional<SlToVl> sl_to_vl_from_cables;
  std::optional<ArbitrationTable> high;  // both tables have the port's capacity
  std::optional<ArbitrationTable> low;
  std::optional<std::uint8_t> high_limit;
  std::optional<std::uint8_t> head_of_queue_lifetime;
  std::optional<std::uint8_t> vl_stall_count;
  std::optional<std::uint8_t> local_phy_errors_threshold;
  std::optional<std::uint8_t> overrun_errors_threshold;
  std::optional<std::uint8_t> subnet_timeout;
  std::optional<ServiceLevel> sm_sl;
  std::optional<std::uint8_t> packet_lifetime;  // of the switch, given with its management port
  // Entries with a weight that were written, and do not reach the port.
  unsigned high_entries_cut = 0;
  unsigned low_entries_cut = 0;

  bool operator==(const PortProgram&) const = default;
};

// The key that limits a port's lanes. A link can use only the lanes that both its ends run, so
// where max_op_vls_* gives them different limits, this is the lower.
const Setting<std::uint8_t>& lane_limit(const Options& options, const PortFacts& port);
// How many data lanes the port runs under that limit.
unsigned lanes_given(const Options& options, const PortFacts& port);

// It does not hold under a routing engine that rewrites the tables: see sl_owner().
PortProgram program(const Options& options, const PortFacts& port);

// OpenSM masks the old value wrongly, so its two lowest bits survive.
constexpr unsigned packet_lifetime_after(unsigned held, unsigned written) {
  return written | (held & 3U);
}

// The lane that stands for `lane` on a port with this many data VLs. VL15 stays VL15.
VirtualLane folded(VirtualLane lane, unsigned data_vls);

PortKind kind_of(const Fabric& fabric, PortRef port);
// Nothing for a port that OpenSM does not program, since it is down or has no cable, and for one
// whose PortInfo, or whose peer's, is not known, as in a topology dump.
std::optional<PortFacts> facts_of(const Fabric& fabric, PortRef port);

}  // namespace ibwarden::qos::opensm
