// Preloaded into ibsim, whose ports all have 8 lanes and 8 arbitration entries and forget most of
// PortInfo. This gives each port its own capacities, chosen by VARIED_PORTS_SEED, and keeps what
// OpenSM writes to it. It only stores: every value comes from OpenSM.
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <string>

namespace {

constexpr std::size_t kPacketSize = 288;
constexpr std::size_t kMad = 32;
constexpr std::size_t kData = kMad + 64;
using Packet = std::array<std::uint8_t, kPacketSize>;

// Bytes of PortInfo.
constexpr std::size_t kVlCap = kData + 37;
constexpr std::size_t kHighCap = kData + 39;
constexpr std::size_t kLowCap = kData + 40;
constexpr std::size_t kOperationalVls = kData + 43;
// MasterSMSL, VLHighLimit, VLStallCount, SubnetTimeOut and the error thresholds, with their masks.
constexpr std::array<std::pair<std::size_t, std::uint8_t>, 5> kKept = {
    {{36, 0x0f}, {38, 0xff}, {42, 0xe0}, {51, 0x1f}, {53, 0xff}}};

struct Capacities {
  std::uint8_t vl_code, high, low;
};

constexpr std::array<Capacities, 11> kModels = {{{4, 8, 8},
                                                 {5, 64, 64},
                                                 {3, 8, 8},
                                                 {5, 16, 40},
                                                 {2, 4, 4},
                                                 {4, 32, 32},
                                                 {5, 63, 33},
                                                 {1, 8, 8},
                                                 {5, 8, 8},
                                                 {4, 0, 15},
                                                 {5, 15, 64}}};

struct Port {
  Capacities capacities{};
  std::uint8_t operational_code = 0;
  std::array<std::uint8_t, kKept.size()> kept{};
  std::array<std::array<std::uint8_t, 64>, 4> arbitration{};  // by block
};

struct Arrival {
  std::uint32_t node = 0;  // the low half of its GUID
  bool is_switch = false;
  unsigned port = 0;
};

Packet request;
std::map<std::string, Arrival> arrivals;  // by directed route; every client asks NodeInfo first
std::map<std::pair<std::uint32_t, unsigned>, Port> ports;

std::uint32_t big_endian(const Packet& packet, std::size_t at, std::size_t bytes) {
  std::uint32_t value = 0;
  for (std::size_t i = 0; i < bytes; ++i) value = value << 8 | packet.at(at + i);
  return value;
}

Port& port_at(const Arrival& arrival, unsigned asked) {
  static const char* const seed = std::getenv("VARIED_PORTS_SEED");
  const unsigned number = arrival.is_switch || asked != 0 ? asked : arrival.port;
  const auto [entry, is_new] = ports.try_emplace({arrival.node, number});
  if (is_new) {
    const std::size_t choice =
        std::size_t{arrival.node} / 16 * 3 + number * std::strtoul(seed, nullptr, 10);
    entry->second.capacities = kModels.at((choice + std::strtoul(seed, nullptr, 10) / 11) % 11);
    entry->second.operational_code = entry->second.capacities.vl_code;
  }
  return entry->second;
}

void set_high_half(std::uint8_t& byte, unsigned value) { byte = (byte & 0x0f) | value << 4; }

void answer_port_info(Port& port, bool is_set, unsigned operational_code, Packet& reply) {
  if (is_set && operational_code != 0) port.operational_code = operational_code;
  for (std::size_t i = 0; i < kKept.size(); ++i) {
    const auto [offset, mask] = kKept.at(i);
    if (is_set) port.kept.at(i) = request.at(kData + offset) & mask;
    reply.at(kData + offset) = (reply.at(kData + offset) & ~mask) | port.kept.at(i);
  }
  set_high_half(reply[kVlCap], port.capacities.vl_code);
  set_high_half(reply[kOperationalVls], port.operational_code);
  reply[kHighCap] = port.capacities.high;
  reply[kLowCap] = port.capacities.low;
}

void answer_arbitration(Port& port, bool is_set, unsigned block, Packet& reply) {
  auto& entries = port.arbitration.at((block - 1) % 4);
  if (is_set) std::copy_n(&request[kData], entries.size(), entries.begin());
  std::ranges::copy(entries, &reply[kData]);
  reply[kMad + 5] = 0;  // ibsim refuses the second blocks
}

bool is_directed(const Packet& packet) { return packet[kMad + 1] == 0x81; }
std::uint32_t attribute_of(const Packet& packet) { return big_endian(packet, kMad + 16, 2); }

void amend(Packet& reply) {
  if (!is_directed(request) || !is_directed(reply) || reply[kMad + 3] != 0x81) return;
  const auto* path = reinterpret_cast<const char*>(&request[kMad + 129]);
  Arrival& arrival = arrivals[std::string(path, request[kMad + 7] & 63U)];
  const bool is_set = request[kMad + 3] == 2;
  const unsigned asked = request[kMad + 23];
  if (attribute_of(request) == 0x11) {
    arrival = {big_endian(reply, kData + 16, 4), reply[kData + 2] == 2, reply[kData + 36]};
  } else if (attribute_of(request) == 0x15) {
    answer_port_info(port_at(arrival, asked), is_set, request[kOperationalVls] >> 4, reply);
  } else if (attribute_of(request) == 0x18) {
    answer_arbitration(port_at(arrival, asked), is_set, request[kMad + 21], reply);
  }
}

template <typename Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t read(int fd, void* data, std::size_t size) {
  static auto* const function = real<decltype(read)>("read");
  const ssize_t got = function(fd, data, size);
  if (got != kPacketSize) return got;
  auto* const bytes = static_cast<std::uint8_t*>(data);
  std::copy_n(bytes, kPacketSize, request.begin());
  // ibsim would refuse more than its own 8 lanes.
  if (is_directed(request) && attribute_of(request) == 0x15)
    set_high_half(bytes[kOperationalVls], 1);
  return got;
}

extern "C" ssize_t write(int fd, const void* data, std::size_t size) {
  static auto* const function = real<decltype(write)>("write");
  if (size != kPacketSize) return function(fd, data, size);
  Packet reply;
  std::copy_n(static_cast<const std::uint8_t*>(data), kPacketSize, reply.begin());
  amend(reply);
  return function(fd, reply.data(), size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
