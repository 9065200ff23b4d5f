#include "ibwarden/mad/performance.hpp"

#include "fields.hpp"

namespace ibwarden::mad {
namespace {

struct CounterLayout {
  Counter counter;
  MAD_FIELDS narrow;
  unsigned narrow_bits;
  MAD_FIELDS wide;
};

constexpr std::array<CounterLayout, kCounterCount> kCounterLayouts = {{
    {Counter::symbol_errors, IB_PC_ERR_SYM_F, 16, IB_PC_EXT_ERR_SYM_F},
    {Counter::link_error_recoveries, IB_PC_LINK_RECOVERS_F, 8, IB_PC_EXT_LINK_RECOVERS_F},
    {Counter::link_downed, IB_PC_LINK_DOWNED_F, 8, IB_PC_EXT_LINK_DOWNED_F},
    {Counter::receive_errors, IB_PC_ERR_RCV_F, 16, IB_PC_EXT_ERR_RCV_F},
    {Counter::remote_physical_errors, IB_PC_ERR_PHYSRCV_F, 16, IB_PC_EXT_ERR_PHYSRCV_F},
    {Counter::switch_relay_errors, IB_PC_ERR_SWITCH_REL_F, 16, IB_PC_EXT_ERR_SWITCH_REL_F},
    {Counter::transmit_discards, IB_PC_XMT_DISCARDS_F, 16, IB_PC_EXT_XMT_DISCARDS_F},
    {Counter::transmit_constraint_errors, IB_PC_ERR_XMTCONSTR_F, 8, IB_PC_EXT_ERR_XMTCONSTR_F},
    {Counter::receive_constraint_errors, IB_PC_ERR_RCVCONSTR_F, 8, IB_PC_EXT_ERR_RCVCONSTR_F},
    {Counter::local_link_integrity_errors, IB_PC_ERR_LOCALINTEG_F, 4, IB_PC_EXT_ERR_LOCALINTEG_F},
    {Counter::buffer_overrun_errors, IB_PC_ERR_EXCESS_OVR_F, 4, IB_PC_EXT_ERR_EXCESS_OVR_F},
    {Counter::vl15_dropped, IB_PC_VL15_DROPPED_F, 16, IB_PC_EXT_VL15_DROPPED_F},
    {Counter::transmit_wait, IB_PC_XMT_WAIT_F, 32, IB_PC_EXT_XMT_WAIT_F},
    {Counter::transmit_data, IB_PC_XMT_BYTES_F, 32, IB_PC_EXT_XMT_BYTES_F},
    {Counter::receive_data, IB_PC_RCV_BYTES_F, 32, IB_PC_EXT_RCV_BYTES_F},
    {Counter::transmit_packets, IB_PC_XMT_PKTS_F, 32, IB_PC_EXT_XMT_PKTS_F},
    {Counter::receive_packets, IB_PC_RCV_PKTS_F, 32, IB_PC_EXT_RCV_PKTS_F},
}};

bool is_offered(Counter counter, CounterSupport support) {
  return counter != Counter::transmit_wait || support.transmit_wait;
}

bool is_wide(Counter counter, CounterSupport support) {
  return counter >= Counter::transmit_data ? support.extended_data : support.extended_errors;
}

Request counters_request(std::uint16_t attribute, PortNumber port, std::size_t reply_size) {
  return {.management_class = ManagementClass::performance,
          .attribute = attribute,
          .data = {0, static_cast<std::uint8_t>(port)},  // PortSelect
          .reply_size = reply_size};
}

}  // namespace

Request performance_class_info() {
  return {.management_class = ManagementClass::performance, .attribute = CLASS_PORT_INFO};
}

CounterSupport decode_counter_support(Data data) {
  constexpr unsigned kExtendedWidth = 1U << 9 | 1U << 10;  // with or without the IETF counters
  constexpr unsigned kTransmitWait = 1U << 12;
  constexpr unsigned kRsFec = 1U << 14;
  constexpr unsigned kAdditionalExtended = 1U << 1;
  const unsigned mask = field(data, IB_CPI_CAPMASK_F);
  const bool extended = (mask & kExtendedWidth) != 0;
  return {(mask & kTransmitWait) != 0, extended,
          extended && (field(data, IB_CPI_CAPMASK2_F) & kAdditionalExtended) != 0,
          (mask & kRsFec) != 0};
}

Request port_counters(PortNumber port) { return counters_request(IB_GSI_PORT_COUNTERS, port, 44); }

void decode_port_counters(Data data, CounterSupport support, PortCounters& counters) {
  for (const CounterLayout& layout : kCounterLayouts) {
    if (!is_offered(layout.counter, support) || is_wide(layout.counter, support)) continue;
    const std::uint64_t value = field(data, layout.narrow);
    counters.set(layout.counter, value, value + 1 == 1ULL << layout.narrow_bits);
  }
}

Request port_counters_extended(PortNumber port, CounterSupport support) {
  return counters_request(IB_GSI_PORT_COUNTERS_EXT, port, support.extended_errors ? 176 : 40);
}

void decode_port_counters_extended(Data data, CounterSupport support, PortCounters& counters) {
  for (const CounterLayout& layout : kCounterLayouts) {
    if (!is_offered(layout.counter, support) || !is_wide(layout.counter, support)) continue;
    const std::uint64_t value = field64(data, layout.wide);
    counters.set(layout.counter, value, value == UINT64_MAX);
  }
}

}  // namespace ibwarden::mad
