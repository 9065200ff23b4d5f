#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "ibwarden/fabric/qos_tables.hpp"

// What a snapshot cannot say about the devices of a fabric.
namespace ibwarden::packets {

// Virtual time, from the moment when a Network was made.
using Time = std::chrono::duration<std::int64_t, std::pico>;

// One way that sound hardware may behave. Nobody has published which way real hardware takes.
struct Hardware {
  // How a switch chooses among the packets that wait for one lane of one output.
  enum class Service : std::uint8_t { ports_in_turn, lanes_in_turn, by_age };

  WeightRule weight = WeightRule::whole_packets;
  LowTurn low_turn = LowTurn::one_packet;
  Service service = Service::ports_in_turn;
  // A lane's buffer holds what its link sends in this time, and never less than the least.
  Time buffer_time = std::chrono::nanoseconds(2600);
  std::uint32_t least_buffer_bytes = 32 * 1024;
  Time switch_delay = std::chrono::nanoseconds(130);
  Time adapter_delay = std::chrono::nanoseconds(400);  // each way between the host and the wire
  Time credit_delay = std::chrono::nanoseconds(150);
  double shortest_cable = 2;  // both limits are in metres; the seed gives each cable its length
  double longest_cable = 2;
  double link_efficiency = 1;  // what flow control and the physical layer leave for packets
  bool acknowledges_every_message = true;  // and not only those that are signalled
  // When an adapter's slot is slower than its port, its QPs take turns, whatever their lanes.
  bool slow_slot_ignores_lanes = false;
  std::uint64_t seed = 0;
};

// The same for the same seed, on every machine.
Hardware draw_hardware(std::uint64_t seed);

// For a report: "weights count whole packets; the low table sends one packet at a time; ...".
std::string to_string(const Hardware& hardware);

// Faults that no table shows. None is ever drawn from a seed.
struct Faults {
  // The part of its rate that a port carries, in both directions. An adapter's limit is behind its
  // port, as with a poor PCIe slot.
  std::map<PortRef, double> slow;
  std::set<PortRef> ignores_weights;  // it serves its lanes in turn
  // The high limit that a port acts on, whatever it was given.
  std::map<PortRef, std::uint8_t> high_limit;
  std::map<PortRef, double> cable_metres;  // by either end
};

}  // namespace ibwarden::packets
