#pragma once

#include <array>
#include <bitset>
#include <cstdint>

#include "ibwarden/fabric/qos_tables.hpp"

// What a port's arbitration tables give each lane, when every packet is as large as the MTU.
namespace ibwarden::qos {

inline constexpr unsigned kLanes = 16;
inline constexpr unsigned kWeightBytes = 64;
inline constexpr unsigned kHighLimitBytes = 4096;
inline constexpr std::uint8_t kUnboundedHighLimit = 255;

using Lanes = std::bitset<kLanes>;

// The tables as the port holds them, after OpenSM has masked the lane numbers and cut them to size.
struct Arbiter {
  ArbitrationTable high;
  ArbitrationTable low;
  std::uint8_t high_limit = 0;
  unsigned mtu = 4096;
};

struct Reading {
  WeightRule weight;
  LowTurn low_turn;
};

inline constexpr std::array<Reading, 6> kReadings = {{
    {WeightRule::whole_packets, LowTurn::one_packet},
    {WeightRule::whole_packets, LowTurn::whole_entry},
    {WeightRule::with_headers, LowTurn::one_packet},
    {WeightRule::with_headers, LowTurn::whole_entry},
    {WeightRule::carried_over, LowTurn::one_packet},
    {WeightRule::carried_over, LowTurn::whole_entry},
}};

// The lowest and highest value over all of kReadings.
struct Span {
  double least = 0;
  double most = 0;
};

// The lanes that have weight in a table.
Lanes lanes_of(const ArbitrationTable& table);

// Each lane's part of the link, from 0 to 1, while the `busy` lanes always have a packet ready.
std::array<double, kLanes> shares(const Arbiter& arbiter, Lanes busy, Reading reading);
std::array<Span, kLanes> shares(const Arbiter& arbiter, Lanes busy);

// The most bytes that the other busy lanes can send while a packet waits at the head of `lane`.
// Infinite if they can hold it back for ever.
double worst_wait(const Arbiter& arbiter, VirtualLane lane, Lanes busy, Reading reading);
Span worst_wait(const Arbiter& arbiter, VirtualLane lane, Lanes busy);

// "60%", or "25 to 50%".
std::string as_percent(Span share);

}  // namespace ibwarden::qos
