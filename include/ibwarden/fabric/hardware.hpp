#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// What a device tells about its parts. The texts are bytes as it gave them: escape on output.
namespace ibwarden {

// The plug or transceiver in one port.
struct CableModule {
  std::string vendor;
  std::string part_number;
  std::string serial_number;
  bool optical = false;
  std::optional<double> length_metres;  // a transceiver does not know its fibre's
  // For each lane, in tenths of a microwatt. Empty where the module does not measure it.
  std::vector<std::uint16_t> receive_power;
  std::vector<std::uint16_t> transmit_power;
  std::optional<std::uint16_t> least_receive_power;  // the module's own warning level

  bool operator==(const CableModule&) const = default;
};

struct Firmware {
  std::string version;
  std::string board;  // the PSID, which says what images fit
  std::uint32_t uptime = 0;

  bool operator==(const Firmware&) const = default;
};

}  // namespace ibwarden
