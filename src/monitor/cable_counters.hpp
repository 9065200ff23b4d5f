#pragma once

#include <algorithm>
#include <array>

#include "ibwarden/fabric/counters.hpp"

namespace ibwarden::monitor {

// The errors that a port's own cable causes. The others come from congestion or an earlier hop.
inline constexpr std::array kCableCounters = {
    Counter::symbol_errors,         Counter::link_error_recoveries,
    Counter::receive_errors,        Counter::local_link_integrity_errors,
    Counter::buffer_overrun_errors, Counter::fec_uncorrectable_blocks};

inline bool blames_cable(Counter counter) {
  return std::ranges::count(kCableCounters, counter) != 0;
}

inline constexpr std::uint64_t kBytesInWord = 4;

}  // namespace ibwarden::monitor
