#include <limits>

#include "fields.hpp"
#include "ibwarden/mad/performance.hpp"

namespace ibwarden::mad {
namespace {

constexpr unsigned kMostPhysicalLanes = 12;

Request optional_counters(std::uint16_t attribute, PortNumber port, std::size_t reply_size) {
  Request request = port_counters(port);
  request.attribute = attribute;
  request.reply_size = reply_size;
  return request;
}

// libibmad numbers the fields of an array one after another.
template <typename T>
T nth_field(Data data, MAD_FIELDS first, unsigned index) {
  return field<T>(data, static_cast<MAD_FIELDS>(first + index));
}

template <typename Array>
Array array_field(Data data, MAD_FIELDS first) {
  Array values{};
  for (unsigned i = 0; i < values.size(); ++i) {
    values[i] = nth_field<typename Array::value_type>(data, first, i);
  }
  return values;
}

template <typename T>
void set_sum(PortCounters& counters, Counter counter, Data data, MAD_FIELDS first,
             unsigned count = 1) {
  std::uint64_t sum = 0;
  bool saturated = false;
  for (unsigned i = 0; i < count; ++i) {
    const T value = nth_field<T>(data, first, i);
    sum += value;
    saturated |= value == std::numeric_limits<T>::max();
  }
  counters.set(counter, sum, saturated);
}

}  // namespace

Request port_info_extended(PortNumber port) {
  return {.attribute = IB_ATTR_PORT_INFO_EXT, .modifier = number(port)};
}

FecMode decode_fec_mode(Data data) {
  if ((field(data, IB_PORT_EXT_CAPMASK_F) & 1U) == 0) return FecMode::unknown;
  switch (field(data, IB_PORT_EXT_FEC_MODE_ACTIVE_F)) {
    case 0: return FecMode::none;
    case 1: return FecMode::fire_code;
    case 2:
    case 3:
    case 4: return FecMode::reed_solomon;
    default: return FecMode::unknown;
  }
}

Request fec_counters(PortNumber port) {
  return optional_counters(IB_GSI_PORT_EXT_SPEEDS_COUNTERS, port, 152);
}

void decode_fec_counters(Data data, FecMode mode, PortCounters& counters) {
  const auto set = [&](Counter counter, MAD_FIELDS first, unsigned count) {
    set_sum<std::uint32_t>(counters, counter, data, first, count);
  };
  if (mode == FecMode::reed_solomon) {
    set(Counter::fec_corrected_blocks, IB_PESC_PORT_FEC_CORR_BLOCK_CTR_F, 1);
    set(Counter::fec_uncorrectable_blocks, IB_PESC_PORT_FEC_UNCORR_BLOCK_CTR_F, 1);
    set(Counter::fec_corrected_symbols, IB_PESC_PORT_FEC_CORR_SYMBOL_CTR_F, 1);
  } else {
    set(Counter::fec_corrected_blocks, IB_PESC_FEC_CORR_BLOCK_CTR_LANE0_F, kMostPhysicalLanes);
    set(Counter::fec_uncorrectable_blocks, IB_PESC_FEC_UNCORR_BLOCK_CTR_LANE0_F,
        kMostPhysicalLanes);
  }
}

Request discard_details(PortNumber port) {
  return optional_counters(IB_GSI_PORT_XMIT_DISCARD_DETAILS, port, 12);
}

void decode_discard_details(Data data, PortCounters& counters) {
  const auto set = [&](Counter counter, MAD_FIELDS name) {
    set_sum<std::uint16_t>(counters, counter, data, name);
  };
  set(Counter::inactive_discards, IB_PC_XMT_INACT_DISC_F);
  set(Counter::mtu_discards, IB_PC_XMT_NEIGH_MTU_DISC_F);
  set(Counter::switch_lifetime_discards, IB_PC_XMT_SW_LIFE_DISC_F);
  set(Counter::head_of_queue_discards, IB_PC_XMT_SW_HOL_DISC_F);
}

Request transmit_data_by_sl(PortNumber port) {
  return optional_counters(IB_GSI_PORT_XMIT_DATA_SL, port, 68);
}

LaneCounters::Words decode_transmit_data_by_sl(Data data) {
  return array_field<LaneCounters::Words>(data, IB_PC_XMT_DATA_SL0_F);
}

Request transmit_wait_by_vl(PortNumber port) {
  return optional_counters(IB_GSI_PORT_PORT_VL_XMIT_WAIT_COUNTERS, port, 36);
}

LaneCounters::Ticks decode_transmit_wait_by_vl(Data data) {
  return array_field<LaneCounters::Ticks>(data, IB_PC_PORT_VL_XMIT_WAIT0_F);
}

}  // namespace ibwarden::mad
