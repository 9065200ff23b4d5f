#pragma once

#include <algorithm>
#include <array>

#include "ibwarden/fabric/counters.hpp"

namespace ibwarden::monitor {

// A link that retransmits counts uncorrectable blocks even when it is healthy, and loses no data.
inline bool blames_cable(Counter counter, bool retransmits) {
  if (retransmits && counter == Counter::fec_uncorrectable_blocks) return false;
  return facts_of(counter).kind == CounterKind::cable_error;
}

inline constexpr std::uint64_t kBytesInWord = 4;

}  // namespace ibwarden::monitor
