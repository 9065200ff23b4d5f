#include "ibwarden/fabric/partition_keys.hpp"

#include <algorithm>

namespace ibwarden {

std::optional<PartitionKey> key_in(const PartitionTable& table, unsigned partition) {
  for (const bool full : {true, false}) {
    if (std::ranges::count(table, key_of(partition, full)) != 0) return key_of(partition, full);
  }
  return std::nullopt;
}

std::vector<PartitionKey> memberships_of(const PartitionTable& table) {
  std::vector<PartitionKey> keys = table;
  std::ranges::sort(keys, {}, [](PartitionKey key) {
    return std::pair(partition_of(key), !is_full_member(key));
  });
  keys.erase(std::ranges::unique(keys, {}, partition_of).begin(), keys.end());
  return keys;
}

}  // namespace ibwarden
