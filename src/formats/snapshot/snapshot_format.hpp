#pragma once

#include <string_view>

#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/text/json.hpp"

// docs/formats.md describes the format. Within a version, members may only be added.
namespace ibwarden::formats {

inline constexpr std::string_view kSnapshotSchema = "ibwarden.snapshot/1";

Snapshot read_json_snapshot(os::TextInput& input);

// The records, each both ways. A reader throws Error on a value that cannot be.
text::Json to_json(const PortSettings& settings);
text::Json to_json(const PortCounters& counters);
text::Json to_json(const LaneCounters& lanes);
text::Json to_json(const CableModule& module);
text::Json to_json(const Firmware& firmware);
text::Json to_json(const PortQos& tables);
text::Json to_json(const ForwardingTable& table);
text::Json to_json(const PartitionTable& table);
text::Json to_json(const Manager& manager, const Fabric& fabric);
text::Json to_json(const PathAnswer& answer, const Fabric& fabric);
text::Json to_json(const Gap& gap, const Fabric& fabric);
text::Json to_json(const Origin& origin, const Fabric& fabric);
text::Json to_json(PortRef port, const Fabric& fabric);
// Without what the snapshot keeps beside the node: settings, counters and tables.
text::Json::Object to_json(const Node& node);
text::Json::Object to_json(const Port& port, PortNumber which);

PortSettings settings_from(const text::Json& json);
PortCounters counters_from(const text::Json& json);
LaneCounters lanes_from(const text::Json& json);
CableModule cable_from(const text::Json& json);
Firmware firmware_from(const text::Json& json);
PortQos qos_from(const text::Json& json);
ForwardingTable forwarding_from(const text::Json& json);
PartitionTable partitions_from(const text::Json& json);
Manager manager_from(const text::Json& json);
PathAnswer path_from(const text::Json& json);
Gap gap_from(const text::Json& json);
Origin origin_from(const text::Json& json);
PortRef port_ref_from(const text::Json& json);
Node node_from(const text::Json& json);
Port port_from(const text::Json& json);

}  // namespace ibwarden::formats
