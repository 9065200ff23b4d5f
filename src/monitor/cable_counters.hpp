#pragma once

#include <algorithm>
#include <array>

#include "ibwarden/fabric/counters.hpp"

namespace ibwarden::monitor {

inline bool blames_cable(Counter counter) {
  return facts_of(counter).kind == CounterKind::cable_error;
}

inline constexpr std::uint64_t kBytesInWord = 4;

}  // namespace ibwarden::monitor
