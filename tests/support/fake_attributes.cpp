#include "support/fake_attributes.hpp"

#include <algorithm>
#include <bit>

namespace ibwarden::testing {
namespace {

template <typename Member>
unsigned mask_of(RateSet<Member> set, std::initializer_list<Member> by_bit) {
  unsigned mask = 0;
  for (unsigned bit = 0; bit < by_bit.size(); ++bit) mask |= set.has(by_bit.begin()[bit]) << bit;
  return mask;
}

unsigned width_mask(Widths set) {
  return mask_of(set, {Width::x1, Width::x4, Width::x8, Width::x12, Width::x2});
}
unsigned base_mask(Speeds set) { return mask_of(set, {Speed::sdr, Speed::ddr, Speed::qdr}); }
unsigned extended_mask(Speeds set) {
  return mask_of(set, {Speed::fdr, Speed::edr, Speed::hdr, Speed::ndr});
}
unsigned mtu_code(unsigned bytes) { return std::bit_width(bytes / 256); }
unsigned lanes_code(unsigned lanes) { return lanes == 15 ? 5 : std::bit_width(lanes); }

void fill_node_info(const Node& node, PortNumber arrival, Bytes data) {
  put(data, 0, 2, 0x0101);
  data[2] = number(node.type);
  data[3] = node.port_count();
  put(data, 4, 8, number(node.system_guid));
  put(data, 12, 8, number(node.guid));
  put(data, 20, 8, number(node.addressed_port(arrival).guid));
  put(data, 28, 2, node.is_switch() ? node.port0_partition_capacity : node.partition_capacity);
  put(data, 30, 2, node.device_id);
  put(data, 32, 4, node.revision);
  data[36] = number(arrival);
  put(data, 37, 3, node.vendor_id);
}

// Each older speed field shows the fastest speed that it can express.
void fill_speeds(const Port& port, const PortSettings& settings, Bytes data) {
  const Speed speed = port.rate.speed;
  data[32] |= base_mask(settings.speeds_supported) << 4;
  data[35] = base_mask({std::min(speed, Speed::qdr)}) << 4 | base_mask(settings.speeds_enabled);
  data[56] = (speed == Speed::xdr) << 5 | settings.speeds_supported.has(Speed::xdr) << 3 |
             static_cast<int>(settings.speeds_enabled.has(Speed::xdr));
  data[62] =
      extended_mask({std::min(speed, Speed::ndr)}) << 4 | extended_mask(settings.speeds_supported);
  data[63] = extended_mask(settings.speeds_enabled);
}

void fill_port_info(const Port& port, PortNumber which, Bytes data) {
  // Of a port that is down, a node may return anything but the states.
  const bool down = port.state == PortState::down && which != kManagementPort;
  if (down) std::ranges::fill(data.first(64), 0x5a);
  data[32] = number(port.state);
  data[33] = number(port.physical_state) << 4;
  if (down) return;
  const PortSettings& settings = port.settings.value();
  put(data, 8, 8, settings.subnet_prefix);
  put(data, 16, 2, number(port.lid));
  put(data, 18, 2, number(settings.sm_lid));
  put(data, 20, 4, settings.capabilities);
  data[29] = width_mask(settings.widths_enabled);
  data[30] = width_mask(settings.widths_supported);
  data[31] = width_mask({port.rate.width});
  data[34] = port.lmc;
  data[36] = mtu_code(settings.mtu) << 4 | number(settings.sm_sl);
  data[37] = lanes_code(settings.vl_capability) << 4;
  data[38] = settings.vl_high_limit;
  data[39] = settings.arbitration_high_capacity;
  data[40] = settings.arbitration_low_capacity;
  data[41] = mtu_code(settings.mtu_capability);
  data[42] = settings.vl_stall_count << 5 | settings.head_of_queue_lifetime;
  constexpr std::array kEnforcementBits = {0xc, 0x8, 0x4, 0};
  data[43] = lanes_code(settings.operational_vls) << 4 |
             kEnforcementBits.at(number(settings.enforcement()));
  data[51] = settings.subnet_timeout;
  data[53] = settings.local_phy_errors_threshold << 4 | settings.overrun_errors_threshold;
  if (settings.has(Capability::capability_mask2)) put(data, 60, 2, 0x1800);
  fill_speeds(port, settings, data);
}

void fill_mellanox_port_info(const Port& port, Bytes data) {
  data[7] = port.settings.value().speeds_supported.has(Speed::fdr10);
  data[11] = port.settings.value().speeds_enabled.has(Speed::fdr10);
  data[15] = port.rate.speed == Speed::fdr10;
}

void fill_switch_info(const Node& node, Bytes data) {
  put(data, 6, 2, number(node.switch_settings.value().highest_forwarded_lid));
  data[11] = node.switch_settings.value().packet_lifetime << 3;
  put(data, 14, 2, node.partition_capacity);
  data[16] = node.enhanced_port0 << 3;
}

PortQos tables_of(const Snapshot& truth, PortRef port) {
  return truth.qos && truth.qos->contains(port) ? truth.qos->at(port) : PortQos{};
}

void fill_sl_to_vl(const PortQos& tables, PortNumber input, Bytes data) {
  const auto found = std::ranges::find(tables.sl_to_vl, input, &SlToVlReading::input);
  for (unsigned sl = 0; found != tables.sl_to_vl.end() && sl < kServiceLevels; ++sl) {
    data[sl / 2] |= number(found->lanes[sl]) << (sl % 2 == 0 ? 4 : 0);
  }
}

void fill_arbitration(const PortQos& tables, unsigned block, Bytes data) {
  const ArbitrationTable table =
      (block <= 2 ? tables.low : tables.high).value_or(ArbitrationTable());
  const std::size_t first = block % 2 == 1 ? 0 : 32;
  for (std::size_t i = 0; i < 32 && first + i < table.size(); ++i) {
    put(data, 2 * i, 2, number(table[first + i].lane) << 8 | table[first + i].weight);
  }
}

void fill_forwarding(const ForwardingTable& table, std::size_t block, Bytes data) {
  for (std::size_t i = 0, lid = block * 64; i < 64; ++i, ++lid) {
    data[i] = number(lid < table.size() ? table[lid] : kNoRoute);
  }
}

// But for the first, the keys fill the table from its end, so that every block has to be read.
void fill_partitions(const Snapshot& truth, PortRef port, std::size_t block, Bytes data) {
  if (!truth.partitions || !truth.partitions->contains(port)) return;
  std::size_t entry = truth.fabric.node(port.node).partition_capacity_of(port.port);
  const auto first = truth.first_keys.find(port);
  for (const PartitionKey key : truth.partitions->at(port)) {
    const std::size_t index = first != truth.first_keys.end() && first->second == key ? 0 : --entry;
    if (index / 32 == block) put(data, 2 * (index % 32), 2, number(key));
  }
}

unsigned fill_sm_info(const Snapshot& truth, NodeId node, Bytes data) {
  for (const Manager& manager : truth.managers.value_or(std::vector<Manager>())) {
    if (manager.port.node != node) continue;
    put(data, 0, 8, number(manager.guid));
    put(data, 16, 4, manager.activity);
    data[20] = manager.priority << 4 | number(manager.state);
    return 0;
  }
  return kUnsupported;
}

void fill_narrow_counters(const PortCounters& counters, Bytes data) {
  // Offsets and sizes in half-bytes, in the order of Counter.
  constexpr std::array<std::pair<unsigned, unsigned>, kCounterCount> kPlaces = {{{8, 4},
                                                                                 {12, 2},
                                                                                 {14, 2},
                                                                                 {16, 4},
                                                                                 {20, 4},
                                                                                 {24, 4},
                                                                                 {28, 4},
                                                                                 {32, 2},
                                                                                 {34, 2},
                                                                                 {38, 1},
                                                                                 {39, 1},
                                                                                 {44, 4},
                                                                                 {80, 8},
                                                                                 {48, 8},
                                                                                 {56, 8},
                                                                                 {64, 8},
                                                                                 {72, 8}}};
  for (const Counter counter : all_counters()) {
    const auto [offset, size] = kPlaces[number(counter)];
    const std::uint64_t value =
        std::min(counters.get(counter).value_or(0), (std::uint64_t{1} << 4 * size) - 1);
    if (size == 1) data[offset / 2] |= value << (offset % 2 == 0 ? 4 : 0);
    if (size > 1) put(data, offset / 2, size / 2, value);
  }
}

void fill_wide_counters(const PortCounters& counters, bool with_errors, Bytes data) {
  for (const Counter counter : all_counters()) {
    const std::size_t index = number(counter);
    const std::uint64_t value = counters.get(counter).value_or(0);
    if (counter >= Counter::transmit_data) {
      put(data, 8 + 8 * (index - number(Counter::transmit_data)), 8, value);
    } else if (with_errors) {
      put(data, 72 + 8 * index, 8, value);
    }
  }
}

}  // namespace

std::uint64_t get(std::span<const std::uint8_t> bytes, std::size_t offset, std::size_t size) {
  std::uint64_t value = 0;
  for (const std::uint8_t byte : bytes.subspan(offset, size)) value = value << 8 | byte;
  return value;
}

void put(Bytes bytes, std::size_t offset, std::size_t size, std::uint64_t value) {
  for (std::size_t i = size; i-- > 0; value >>= 8) bytes[offset + i] = value & 0xff;
}

unsigned answer_subnet_management(const Snapshot& truth, PortRef arrival, unsigned attribute,
                                  unsigned modifier, Bytes data) {
  const Node& node = truth.fabric.node(arrival.node);
  const auto asked = static_cast<PortNumber>(attribute == 0x16 ? modifier >> 16 : modifier & 0xff);
  const PortRef port{arrival.node, node.is_switch() ? asked : arrival.port};
  if (attribute != 0x19 && !node.has_port(asked)) return kInvalidValue;
  switch (attribute) {
    case 0x10: std::ranges::copy(node.description.substr(0, 64), data.begin()); return 0;
    case 0x11: fill_node_info(node, arrival.port, data); return 0;
    case 0x12: fill_switch_info(node, data); return 0;
    case 0x15: fill_port_info(truth.fabric.port(port), port.port, data); return 0;
    case 0x16: fill_partitions(truth, port, modifier & 0xffff, data); return 0;
    case 0x17:
      fill_sl_to_vl(tables_of(truth, port), static_cast<PortNumber>(modifier >> 8), data);
      return 0;
    case 0x18: fill_arbitration(tables_of(truth, port), modifier >> 16, data); return 0;
    case 0x19: fill_forwarding(truth.forwarding.value().at(arrival.node), modifier, data); return 0;
    case 0x20: return fill_sm_info(truth, arrival.node, data);
    case 0xff90: fill_mellanox_port_info(truth.fabric.port(port), data); return 0;
    default: return kUnsupported;
  }
}

unsigned answer_performance(const Snapshot& truth, PortRef arrival, unsigned attribute,
                            FakeSubnet::CounterKind kind, Bytes data) {
  using Kind = FakeSubnet::CounterKind;
  const PortRef port{arrival.node, PortNumber{data[1]}};
  const PortCounters counters =
      truth.counters && truth.counters->contains(port) ? truth.counters->at(port) : PortCounters{};
  if (attribute == 0x01) {
    put(data, 2, 2, kind == Kind::narrow ? 0 : 0x1200);
    put(data, 4, 4, kind == Kind::all_extended ? 2 << 5 : 0);
  } else if (attribute == 0x12) {
    fill_narrow_counters(counters, data);
  } else if (attribute == 0x1d && kind != Kind::narrow) {
    fill_wide_counters(counters, kind == Kind::all_extended, data);
  } else {
    return kUnsupported;
  }
  return 0;
}

}  // namespace ibwarden::testing
