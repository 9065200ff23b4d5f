#include "arbiter.hpp"

#include <algorithm>
#include <limits>

namespace ibwarden::packets {
namespace {

// The high limit is in units of 4 KiB, and a limit of 0 lets a single packet through.
std::uint64_t blocks_allowed_by(std::uint8_t high_limit) {
  if (high_limit == kNoHighLimit) return std::numeric_limits<std::uint64_t>::max();
  return std::max(high_limit * blocks_in(4096), 1U);
}

}  // namespace

Arbiter::Table::Table(const ArbitrationTable& held, unsigned lane_count) {
  for (const ArbitrationEntry& entry : held) {
    if (entry.weight == 0 || number(entry.lane) >= lane_count) continue;
    entries.push_back({number(entry.lane), entry.weight});
    lanes |= 1U << number(entry.lane);
  }
}

Arbiter::Arbiter(const OutputTables& tables, const Hardware& hardware)
    : high_(tables.high, tables.lanes),
      low_(tables.low, tables.lanes),
      high_limit_(blocks_allowed_by(tables.high_limit)),
      whole_entries_(hardware.low_turn == LowTurn::whole_entry),
      counts_headers_(hardware.weight == WeightRule::with_headers),
      carries_debt_(hardware.weight == WeightRule::carried_over) {}

}  // namespace ibwarden::packets
