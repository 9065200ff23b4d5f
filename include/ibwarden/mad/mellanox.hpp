#pragma once

#include <optional>

#include "ibwarden/fabric/hardware.hpp"
#include "ibwarden/fabric/node.hpp"
#include "ibwarden/mad/request.hpp"

// Vendor attributes of Mellanox and NVIDIA devices. Other vendors' devices may use the same
// attribute IDs for something else.
namespace ibwarden::mad {

// Whether the port supports the vendor class, which provides the firmware version and the
// registers.
bool offers_vendor_class(const Node& node, PortNumber port);
Request general_info();
Firmware decode_general_info(Data data);

bool offers_cable_info(const Node& node, PortNumber port);

// Reads a QSFP or OSFP module's memory through CableInfo, a piece at a time, since each piece says
// which others there are. It leaves out the alarm flags, which reading would clear.
class ModuleReader {
 public:
  explicit ModuleReader(PortNumber port) : port_(port) {}

  // Nothing once all is read.
  std::optional<Request> next() const;
  // The answer to next().
  void take(Data data);
  // What is known so far; nothing until the module has given its serial number.
  const std::optional<CableModule>& module() const { return known_; }

 private:
  enum class Piece : std::uint8_t {
    identifier,
    sff_maker,
    sff_serial,
    sff_power,
    sff_limit,
    cmis_maker,
    cmis_serial,
    cmis_monitors,
    cmis_power,
    cmis_limit,
    none
  };
  struct Memory;

  Piece take_identifier(const Memory& memory);
  Piece take_sff(const Memory& memory);
  Piece take_cmis(const Memory& memory);

  PortNumber port_;
  Piece piece_ = Piece::identifier;
  bool paged_ = false;
  bool measures_transmit_ = false;
  CableModule draft_;
  std::optional<CableModule> known_;
};

}  // namespace ibwarden::mad
