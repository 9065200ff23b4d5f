#pragma once

#include "ibwarden/fabric/counters.hpp"
#include "ibwarden/mad/request.hpp"

// The performance-management attributes. They are sent by LID, never by directed route.
namespace ibwarden::mad {

struct CounterSupport {
  bool transmit_wait = false;
  bool extended_data = false;    // PortCountersExtended has 64-bit data and packet counters
  bool extended_errors = false;  // it has 64-bit error counters too, so it is all that is needed
};

Request performance_class_info();
CounterSupport decode_counter_support(Data data);

// The two decoders fill different counters, so their replies may come in either order.
Request port_counters(PortNumber port);
void decode_port_counters(Data data, CounterSupport support, PortCounters& counters);

Request port_counters_extended(PortNumber port, CounterSupport support);
void decode_port_counters_extended(Data data, CounterSupport support, PortCounters& counters);

}  // namespace ibwarden::mad
