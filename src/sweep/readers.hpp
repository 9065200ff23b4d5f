#pragma once

#include "ibwarden/fabric/forwarding.hpp"
#include "survey.hpp"

// Each starts on an addressed port as soon as its settings are known, while the rest of the fabric
// is still being found.
namespace ibwarden::sweep {

// Calls `action` unless the port would drop what this host sends it by LID, which is then a gap.
void if_partition_allows(Survey& survey, PortRef port, std::string_view what,
                         std::function<void()> action);

void read_counters(Survey& survey, PortRef port);
// Call this after discovery. Counters read from a LID that two ports hold may belong to either
// port.
void drop_counters_of_shared_lids(Survey& survey);
// After that: firmware, FEC and lane counters, and cables. It is not a gap if a device lacks one of
// these.
void read_optional_attributes(Survey& survey);
void read_link_health(Survey& survey, const HealthRequest& request);
// Last of all, in every sweep. A switch that does not answer makes no gap either.
void read_adaptive_routing(Survey& survey);

void read_qos_tables(Survey& survey, PortRef port);
// The turns are of one addressed port, and must last until they have been read.
void read_turn_lanes(Survey& survey, std::span<const Turn> turns);
void read_arbitration_tables(Survey& survey, PortRef output);
void read_forwarding_table(Survey& survey, PortRef port);
void read_manager(Survey& survey, PortRef port);
// Whether the port checks packets against a P_Key table.
bool checks_partitions(const Snapshot& snapshot, PortRef port);
void read_partition_table(Survey& survey, PortRef port);
// Call this after discovery, since which ports are read depends on the other end of each link.
void read_partition_tables(Survey& survey);

// The external ports behind an addressed port that are known to be up.
inline std::vector<PortRef> live_ports(const Fabric& fabric, PortRef port) {
  std::vector<PortRef> ports =
      fabric.node(port.node).is_switch() ? fabric.ports_of(port.node) : std::vector{port};
  std::erase_if(ports, [&](PortRef each) {
    return each.port == kManagementPort || !fabric.port(each).settings;
  });
  return ports;
}

}  // namespace ibwarden::sweep
