#include "support/fake_hardware.hpp"

#include <algorithm>

namespace ibwarden::testing {
namespace {

constexpr unsigned kVendorClass = 0x0a;
constexpr unsigned kPerformanceClass = 0x04;

void fill_general_info(const Firmware& firmware, Bytes data) {
  put(data, 36, 4, firmware.uptime);
  std::ranges::copy(firmware.board, data.begin() + 56);
  std::size_t start = 0;
  for (std::size_t part = 0; part < 3; ++part) {
    const std::uint64_t value = std::stoul(firmware.version.substr(start));
    put(data, 41 + part, 1, value);
    put(data, 76 + 4 * part, 4, value);
    start = firmware.version.find('.', start) + 1;
  }
}

template <typename Array>
unsigned fill_lanes(const std::optional<Array>& lanes, Bytes data) {
  constexpr std::size_t kSize = sizeof(typename Array::value_type);
  for (std::size_t i = 0; lanes && i < 16; ++i) put(data, 4 + kSize * i, kSize, (*lanes)[i]);
  return lanes ? 0 : kUnsupported;
}

}  // namespace

FakeModule& FakeModule::number_at(unsigned page, std::size_t address, std::size_t size,
                                  std::uint64_t value) {
  put(pages[page], address, size, value);
  return *this;
}

FakeModule& FakeModule::name_at(std::size_t address, std::string_view text) {
  std::ranges::copy(fmt::format("{:16}", text), pages[0].begin() + address);
  return *this;
}

FakeHardware::FakeHardware(FakeSubnet& subnet) : truth_(subnet.truth) {
  Fabric& fabric = subnet.truth.fabric;
  for (const NodeId id : fabric.ids()) {
    for (Port& port : fabric.node(id).ports) {
      if (port.guid != Guid{}) port.settings->capabilities |= 1U << 15 | 1U << 20;
    }
  }
  subnet.amend = [this](PortRef arrival, mad::Packet& reply, unsigned& status) {
    const auto own = answer(arrival, reply);
    status = own.value_or(status);
    return !own || !deaf_models.contains(truth_.fabric.node(arrival.node).device_id);
  };
}

unsigned FakeHardware::fec_mode(PortRef port) const {
  return fec_modes.contains(port) ? fec_modes.at(port) : 2;
}

// Nothing for the attributes that every device has.
std::optional<unsigned> FakeHardware::answer(PortRef arrival, mad::Packet& packet) {
  const auto attribute = static_cast<unsigned>(get(packet.bytes, 16, 2));
  const PortRef by_modifier{arrival.node, PortNumber{packet.bytes[23]}};
  const Bytes data = Bytes(packet.bytes).subspan(64);
  if (packet.bytes[1] == kVendorClass || attribute == 0xff60) ++vendor_requests[arrival.node];
  if (packet.bytes[1] == kVendorClass) {
    if (attribute != 0x17 || !truth_.firmware.contains(arrival.node)) return kUnsupported;
    fill_general_info(truth_.firmware.at(arrival.node), Bytes(packet.bytes).subspan(24));
    return 0;
  }
  if (packet.bytes[1] == kPerformanceClass) {
    if (attribute == 0x01) data[2] |= 0x40;
    if (attribute == 0x01 || attribute == 0x12 || attribute == 0x1d) return std::nullopt;
    return answer_counters({arrival.node, PortNumber{data[1]}}, attribute, data);
  }
  if (attribute == 0x15) data[61] |= 0x02;
  if (attribute == 0xff60) return answer_cable_info(by_modifier, data);
  if (attribute != 0x33) return std::nullopt;
  put(data, 0, 4, 1);
  put(data, 4, 2, fec_mode(by_modifier));
  return 0;
}

unsigned FakeHardware::answer_cable_info(PortRef port, Bytes data) {
  const unsigned page = data[1];
  const std::size_t address = get(data, 2, 2);
  const std::size_t size = get(data, 6, 2);
  if (!modules.contains(port)) return 0x0400;
  if (!modules[port].pages.contains(page)) return 0x0500;
  if (size == 0 || size > 48 || address + size > 256) return 0x0600;
  if (data[0] != 0x50) return 0x0700;
  alarm_flags_were_read |= (address <= 21 && address + size > 3) || (page == 0x11 && address < 154);
  std::copy_n(modules[port].pages[page].begin() + address, size, data.begin() + 16);
  return 0;
}

unsigned FakeHardware::answer_counters(PortRef port, unsigned attribute, Bytes data) const {
  const auto count = [&](Counter counter) -> std::uint64_t {
    if (!truth_.counters || !truth_.counters->contains(port)) return 0;
    return truth_.counters->at(port).get(counter).value_or(0);
  };
  const LaneCounters lanes = truth_.lanes.contains(port) ? truth_.lanes.at(port) : LaneCounters();
  if (attribute == 0x36) return fill_lanes(lanes.transmit_data_by_sl, data);
  if (attribute == 0x1c) return fill_lanes(lanes.transmit_wait_by_vl, data);
  if (attribute == 0x16) {
    put(data, 4, 2, count(Counter::inactive_discards));
    put(data, 6, 2, count(Counter::mtu_discards));
    put(data, 8, 2, count(Counter::switch_lifetime_discards));
    put(data, 10, 2, count(Counter::head_of_queue_discards));
    return 0;
  }
  if (attribute != 0x1f) return kUnsupported;
  if (fec_mode(port) == 1) {
    // Half on the first lane, and the rest on the last.
    for (const auto& [counter, offset] : {std::pair(Counter::fec_corrected_blocks, 44U),
                                          std::pair(Counter::fec_uncorrectable_blocks, 92U)}) {
      put(data, offset, 4, count(counter) / 2);
      put(data, offset + 44, 4, count(counter) - count(counter) / 2);
    }
    return 0;
  }
  put(data, 44, 4, 0xdead);  // a lane's symbols, where the other layout has its blocks
  put(data, 140, 4, count(Counter::fec_corrected_blocks));
  put(data, 144, 4, count(Counter::fec_uncorrectable_blocks));
  put(data, 148, 4, count(Counter::fec_corrected_symbols));
  return 0;
}

}  // namespace ibwarden::testing
