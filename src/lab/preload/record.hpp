#pragma once

#include <array>
#include <cstdint>

// The file through which `lab` tells the library inside ibsim what the ports are like. One build
// writes and reads it, so it has no version.
namespace ibwarden::lab {

inline constexpr const char* kPortFileVariable = "IBWARDEN_LAB_PORTS";

using SmpData = std::array<std::uint8_t, 64>;

// Bits of an attribute that replace ibsim's.
struct Overlay {
  SmpData value{};
  SmpData mask{};
};

// A node has one for each port, in order from port 0, which only a switch really has.
struct PortRecord {
  static constexpr std::uint32_t kNoPeer = ~0U;

  std::uint64_t node_guid = 0;
  std::uint64_t guid = 0;
  std::uint32_t peer = kNoPeer;  // the place of its record
  std::uint32_t erasures = 0;    // raised while ibsim runs, to make the port lose its QoS tables
  std::uint16_t lid = 0;
  std::uint16_t partition_capacity = 0;  // 0 leaves ibsim's
  std::uint8_t lmc = 0;
  std::uint8_t number = 0;
  std::uint8_t port_count = 0;
  bool on_switch = false;
  Overlay settings;  // this and `rates` both overlay PortInfo
  Overlay rates;
};

}  // namespace ibwarden::lab
