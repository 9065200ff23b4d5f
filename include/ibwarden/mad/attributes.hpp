#pragma once

#include <optional>
#include <string>

#include "ibwarden/fabric/snapshot.hpp"
#include "ibwarden/mad/request.hpp"

// The subnet-management attributes: for each, its request and the decoding of its reply.
namespace ibwarden::mad {

struct NodeInfo {
  NodeType type{};
  unsigned port_count = 0;
  Guid guid{};
  Guid system_guid{};
  Guid port_guid{};
  std::uint32_t vendor_id = 0;
  std::uint16_t device_id = 0;
  std::uint32_t revision = 0;
  PortNumber arrival_port{};
  std::uint16_t partition_capacity = 0;  // for a switch, the capacity of port 0
};

Request node_info();
// Returns nothing for invalid values, such as an arrival port that the node does not have.
std::optional<NodeInfo> decode_node_info(Data data);

Request node_description();
std::string decode_node_description(Data data);

Request switch_info();
void decode_switch_info(Data data, Node& node);

// Which of PortInfo's extended fields are valid. A switch says so on port 0 for all its ports.
struct SpeedFields {
  bool extended = false;
  bool extended2 = false;
};

Request port_info(PortNumber port);
SpeedFields decode_speed_fields(Data data);
PortState decode_port_state(Data data);
// Fills in one port of the node. Without `valid`, its speeds stay unknown.
void decode_port_info(Data data, std::optional<SpeedFields> valid, Node& node, PortNumber which);

// FDR10 reads as QDR in PortInfo. Only this vendor attribute tells them apart.
bool may_be_fdr10(const Node& node, const Port& port);
Request mellanox_port_info(PortNumber port);
void decode_mellanox_port_info(Data data, Port& port);

// Adapters and routers take 0 for both ports, and answer for the port that the request came in by.
Request sl_to_vl(PortNumber input, PortNumber output);
SlToVl decode_sl_to_vl(Data data);

enum class Priority : std::uint8_t { low, high };
inline constexpr unsigned kArbitrationBlockSize = 32;
Request vl_arbitration(PortNumber port, Priority priority, unsigned block);
ArbitrationEntry decode_arbitration_entry(Data data, unsigned index);

// The reply's bytes are the output ports.
inline constexpr unsigned kForwardingBlockSize = 64;
Request forwarding_block(unsigned block);

// Adapters and routers take port 0 here too.
inline constexpr unsigned kPartitionBlockSize = 32;
Request partition_block(PortNumber port, unsigned block);
PartitionKey decode_partition_key(Data data, unsigned index);

Request sm_info();
std::optional<Manager> decode_sm_info(Data data);

}  // namespace ibwarden::mad
