#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/ids.hpp"

namespace ibwarden {

// The top bit of a P_Key says that the port is a full member, and the others name the partition.
enum class PartitionKey : std::uint16_t {};
inline constexpr std::uint16_t kFullMember = 0x8000;
inline constexpr std::uint16_t kDefaultPartition = 0x7fff;

constexpr unsigned partition_of(PartitionKey key) { return number(key) & kDefaultPartition; }
constexpr bool is_full_member(PartitionKey key) { return (number(key) & kFullMember) != 0; }
constexpr PartitionKey key_of(unsigned partition, bool full) {
  return static_cast<PartitionKey>(partition | (full ? kFullMember : 0U));
}
// What every port holds where there are no partitions.
inline constexpr PartitionKey kDefaultKey = key_of(kDefaultPartition, true);

// Whether a port that holds one key takes packets that carry the other.
constexpr bool may_talk(PartitionKey one, PartitionKey other) {
  return partition_of(one) == partition_of(other) && (is_full_member(one) || is_full_member(other));
}

// "0x8010".
inline std::string to_string(PartitionKey key) { return fmt::format("{:#06x}", number(key)); }
template <>
inline constexpr bool kFormatsAsString<PartitionKey> = true;

// The keys that are in use, in ascending order.
using PartitionTable = std::vector<PartitionKey>;

// The key with which a table's port is in a partition. If it holds both, the full one.
std::optional<PartitionKey> key_in(const PartitionTable& table, unsigned partition);
// One key for each partition, as key_in() gives it, in order of partition.
std::vector<PartitionKey> memberships_of(const PartitionTable& table);

}  // namespace ibwarden
