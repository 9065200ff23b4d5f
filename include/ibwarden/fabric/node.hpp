#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ibwarden/fabric/ids.hpp"
#include "ibwarden/fabric/rate.hpp"

namespace ibwarden {

// The numbers are those of NodeInfo and PortInfo.
enum class NodeType : std::uint8_t { adapter = 1, switch_ = 2, router = 3 };
enum class PortState : std::uint8_t { unknown, down, init, armed, active };
enum class PhysicalState : std::uint8_t {
  unknown,
  sleep,
  polling,
  disabled,
  training,
  link_up,
  error_recovery,
  phy_test
};

// In which directions a switch's port drops packets of other partitions. "In" is from the cable.
enum class Enforcement : std::uint8_t { both, in, out, off };

std::string to_string(Enforcement enforcement);
std::string to_string(NodeType type);
std::string to_string(PortState state);
std::string to_string(PhysicalState state);

// Bits of PortInfo's CapabilityMask.
enum class Capability : std::uint32_t {
  is_sm = 1U << 1,
  sl_mapping = 1U << 6,
  cable_info = 1U << 13,
  extended_speeds = 1U << 14,
  capability_mask2 = 1U << 15,
  vendor_class = 1U << 20,
};

// The settings that only PortInfo reports. A topology dump has none of them.
struct PortSettings {
  Widths widths_supported;
  Widths widths_enabled;
  Speeds speeds_supported;
  Speeds speeds_enabled;
  std::uint16_t mtu = 0;  // in bytes, as is the next
  std::uint16_t mtu_capability = 0;
  std::uint8_t vl_capability = 0;  // a count of data VLs (1, 2, 4, 8 or 15), as is the next
  std::uint8_t operational_vls = 0;
  std::uint8_t vl_high_limit = 0;
  std::uint8_t arbitration_high_capacity = 0;  // in entries, as is the next
  std::uint8_t arbitration_low_capacity = 0;
  std::uint8_t head_of_queue_lifetime = 0;
  std::uint8_t vl_stall_count = 0;
  std::uint8_t local_phy_errors_threshold = 0;
  std::uint8_t overrun_errors_threshold = 0;
  bool enforces_partitions = false;  // of a switch's external port, inbound or outbound
  Enforcement enforced_directions = Enforcement::both;  // never off; see enforcement()
  // The rest is 0 on a switch's external ports: its management port holds it.
  std::uint8_t subnet_timeout = 0;
  ServiceLevel sm_sl{};
  Lid sm_lid{};
  std::uint32_t capabilities = 0;
  std::uint64_t subnet_prefix = 0;
  bool has_port_info_extended = false;  // from CapabilityMask2

  LinkRate best_enabled() const { return {widths_enabled.best(), speeds_enabled.best()}; }
  Enforcement enforcement() const {
    return enforces_partitions ? enforced_directions : Enforcement::off;
  }
  bool has(Capability capability) const { return (capabilities & number(capability)) != 0; }
  bool operator==(const PortSettings&) const = default;
};

struct Port {
  // A switch's external ports have no GUID or LID of their own. 0 is none, or not known.
  Guid guid{};
  Lid lid{};
  std::uint8_t lmc = 0;
  PortState state = PortState::unknown;
  PhysicalState physical_state = PhysicalState::unknown;
  LinkRate rate;      // as this end reports it
  LinkRate could_be;  // what both ends support, where a dump says that it is more
  std::optional<PortRef> peer;
  std::optional<PortSettings> settings;

  bool operator==(const Port&) const = default;
};

// What only SwitchInfo tells.
struct SwitchSettings {
  Lid highest_forwarded_lid{};
  std::uint8_t packet_lifetime = 0;

  bool operator==(const SwitchSettings&) const = default;
};

struct Node {
  NodeType type = NodeType::adapter;
  Guid guid{};
  Guid system_guid{};  // this and the next three are 0 if the source lacks them
  std::uint32_t vendor_id = 0;
  std::uint16_t device_id = 0;
  std::uint32_t revision = 0;
  bool enhanced_port0 = false;
  std::uint16_t partition_capacity = 0;  // entries in an external port's P_Key table, if known
  std::uint16_t port0_partition_capacity = 0;  // the same of a switch's own port
  std::string description;                     // bytes as the node gave them: escape on output
  std::string alias;                           // from a node-name map
  std::optional<SwitchSettings> switch_settings;
  std::vector<Port> ports = std::vector<Port>(1);  // by number; only a switch has a port 0

  bool is_switch() const { return type == NodeType::switch_; }
  unsigned port_count() const { return static_cast<unsigned>(ports.size()) - 1; }
  bool has_port(PortNumber port) const { return number(port) < ports.size(); }
  const Port& port(PortNumber port) const { return ports.at(number(port)); }
  Port& port(PortNumber port) { return ports.at(number(port)); }
  // The port whose GUID, LID and capabilities apply to `port`.
  const Port& addressed_port(PortNumber port) const {
    return this->port(is_switch() ? kManagementPort : port);
  }
  unsigned partition_capacity_of(PortNumber port) const {
    return port == kManagementPort ? port0_partition_capacity : partition_capacity;
  }
  unsigned cable_count() const;
  // The alias, or else the description, or else the GUID.
  std::string name() const;
  // The SHARP engine inside a switch, which shows as an adapter on the switch's last port.
  bool is_aggregation_node() const;

  bool operator==(const Node&) const = default;
};

template <>
inline constexpr bool kFormatsAsString<Enforcement> = true;
template <>
inline constexpr bool kFormatsAsString<NodeType> = true;
template <>
inline constexpr bool kFormatsAsString<PortState> = true;
template <>
inline constexpr bool kFormatsAsString<PhysicalState> = true;

}  // namespace ibwarden
