#pragma once

#include "ibwarden/fabric/counters.hpp"
#include "ibwarden/mad/request.hpp"

// The performance-management attributes. They are sent by LID, never by directed route.
namespace ibwarden::mad {

struct CounterSupport {
  bool transmit_wait = false;
  bool extended_data = false;    // PortCountersExtended has 64-bit data and packet counters
  bool extended_errors = false;  // it has 64-bit error counters too, so it is all that is needed
  bool rs_fec = false;           // PortExtendedSpeedsCounters has the counters of RS-FEC
};

Request performance_class_info();
CounterSupport decode_counter_support(Data data);

// The two decoders fill different counters, so their replies may come in either order.
Request port_counters(PortNumber port);
void decode_port_counters(Data data, CounterSupport support, PortCounters& counters);

Request port_counters_extended(PortNumber port, CounterSupport support);
void decode_port_counters_extended(Data data, CounterSupport support, PortCounters& counters);

// PortInfoExtended, of subnet management, says which layout the FEC counters have.
enum class FecMode : std::uint8_t { unknown, none, fire_code, reed_solomon };
Request port_info_extended(PortNumber port);
FecMode decode_fec_mode(Data data);
Request fec_counters(PortNumber port);
void decode_fec_counters(Data data, FecMode mode, PortCounters& counters);

// The rest is optional, and no bit of ClassPortInfo announces it.
Request discard_details(PortNumber port);
void decode_discard_details(Data data, PortCounters& counters);

Request transmit_data_by_sl(PortNumber port);
LaneCounters::Words decode_transmit_data_by_sl(Data data);

Request transmit_wait_by_vl(PortNumber port);
LaneCounters::Ticks decode_transmit_wait_by_vl(Data data);

}  // namespace ibwarden::mad
