#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "ibwarden/mad/request.hpp"

// Multicast groups, as the SA describes them and as switches forward them. Each query of the SA
// fits one record at most, so it needs neither RMPP nor the SA's key.
namespace ibwarden::mad {

inline constexpr unsigned kFirstMulticastLid = 0xc000;

using Mgid = std::array<std::uint8_t, 16>;

// "ff12:401b:ffff::ffff:ffff".
std::string spelled(const Mgid& mgid);
bool is_ipoib(const Mgid& mgid);
bool is_ipoib_broadcast(const Mgid& mgid);
// With the usual scope, which is the subnet.
Mgid ipoib_broadcast_of(std::uint16_t pkey);

// What a member must agree to, and the LID that the manager happened to choose.
struct Group {
  Mgid mgid{};
  Lid lid{};
  std::uint32_t q_key = 0;
  std::uint16_t p_key = 0;
  unsigned mtu = 0;   // in bytes
  unsigned rate = 0;  // the SA's code
  ServiceLevel sl{};
};

// The SA describes only the groups of partitions that the asking port is in.
Request group_with_lid(Lid lid);
Request group_with_gid(const Mgid& mgid);
// Yields the group if the port has joined it, and no record if not.
Request membership(const Mgid& mgid, std::uint64_t subnet_prefix, Guid port);
Group decode_group(Data data);
// The SA answered that several records fit, as when groups share one LID.
bool is_many_records(const Reply& reply);

// From SwitchInfo: how many entries of its multicast table a switch obeys.
unsigned decode_multicast_entries(Data data);

// A block has a mask for each of 32 LIDs, and a position is a run of 16 ports.
inline constexpr unsigned kMulticastBlockSize = 32;
inline constexpr unsigned kPortsInMask = 16;
Request multicast_block(unsigned block, unsigned position);
unsigned decode_port_mask(Data data, unsigned index);

}  // namespace ibwarden::mad
