#pragma once

#include <string_view>

#include "support/fake_attributes.hpp"

namespace ibwarden::testing {

// A cable module's memory: 256 addresses to each page, of which the lower half is page 0's.
class FakeModule {
 public:
  FakeModule& number_at(unsigned page, std::size_t address, std::size_t size, std::uint64_t value);
  // Padded with blanks to 16 bytes.
  FakeModule& name_at(std::size_t address, std::string_view text);

  std::map<unsigned, std::array<std::uint8_t, 256>> pages;
};

// Makes a fake subnet's devices announce and answer the optional and vendor attributes: those of
// counters and firmware from its `truth`, and CableInfo from `modules`.
class FakeHardware {
 public:
  explicit FakeHardware(FakeSubnet& subnet);
  FakeHardware(const FakeHardware&) = delete;
  FakeHardware& operator=(const FakeHardware&) = delete;

  std::map<PortRef, FakeModule> modules;
  std::map<PortRef, unsigned> fec_modes;  // as PortInfoExtended numbers them; 2 unless given
  std::set<std::uint16_t> deaf_models;    // by device id: they ignore all of these attributes

  std::map<NodeId, std::size_t> vendor_requests;
  bool alarm_flags_were_read = false;

 private:
  std::optional<unsigned> answer(PortRef arrival, mad::Packet& packet);
  unsigned answer_cable_info(PortRef port, Bytes data);
  unsigned answer_counters(PortRef port, unsigned attribute, Bytes data) const;
  unsigned fec_mode(PortRef port) const;

  const Snapshot& truth_;
};

}  // namespace ibwarden::testing
