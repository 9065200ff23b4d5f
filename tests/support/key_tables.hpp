#pragma once

#include <algorithm>

#include "ibwarden/fabric/snapshot.hpp"

namespace ibwarden::testing {

// Gives a host's port these keys, and its switch port too, which enforces them.
inline void give_keys(Snapshot& snapshot, PortRef port, PartitionTable keys) {
  if (!snapshot.partitions) snapshot.partitions.emplace();
  std::ranges::sort(keys);
  (*snapshot.partitions)[port] = keys;
  snapshot.fabric.node(port.node).partition_capacity = 128;
  const auto peer = snapshot.fabric.port(port).peer;
  if (!peer) return;
  (*snapshot.partitions)[*peer] = std::move(keys);
  snapshot.fabric.node(peer->node).partition_capacity = 32;
  snapshot.fabric.port(*peer).settings.value().enforces_partitions = true;
}

inline PartitionTable keys(std::initializer_list<unsigned> numbers) {
  PartitionTable table;
  for (const unsigned each : numbers) table.push_back(static_cast<PartitionKey>(each));
  return table;
}

}  // namespace ibwarden::testing
