#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ibwarden/fabric/ids.hpp"

namespace ibwarden {

enum class Counter : std::uint8_t {
  symbol_errors,
  link_error_recoveries,
  link_downed,
  receive_errors,
  remote_physical_errors,
  switch_relay_errors,
  transmit_discards,
  transmit_constraint_errors,
  receive_constraint_errors,
  local_link_integrity_errors,
  buffer_overrun_errors,
  vl15_dropped,
  transmit_wait,
  transmit_data,  // in 4-byte words, whatever the link's width, as is the next
  receive_data,
  transmit_packets,
  receive_packets,
  // The rest is read only on request, where a port has it. From PortExtendedSpeedsCounters:
  fec_corrected_blocks,
  fec_uncorrectable_blocks,
  fec_corrected_symbols,
  // From PortXmitDiscardDetails, the causes of transmit_discards:
  inactive_discards,
  mtu_discards,
  switch_lifetime_discards,
  head_of_queue_discards,
};

// Those of PortCounters and PortCountersExtended, which every sweep of counters reads.
inline constexpr unsigned kCounterCount = number(Counter::receive_packets) + 1;
std::array<Counter, kCounterCount> all_counters();

inline constexpr unsigned kCounterCountWithOptional = number(Counter::head_of_queue_discards) + 1;
std::array<Counter, kCounterCountWithOptional> all_counters_with_optional();

// As the specification and perfquery spell it, such as "SymbolErrorCounter".
std::string_view name_of(Counter counter);

enum class CounterKind : std::uint8_t {
  words,  // of 4 bytes
  packets,
  ticks,
  cable_error,  // caused by the port's own cable
  other_error,  // caused by congestion, a table, a restart or an earlier hop
  management_drop,
  correction,
  discard_cause,
};

// Everything about a counter, except its position in a MAD and in a history.
struct CounterFacts {
  Counter counter;
  std::string_view name;
  CounterKind kind;
  std::string_view metric;  // between "ibwarden_port_" and "_total"; empty if it has none
  bool is_main_metric = false;

  bool is_traffic() const { return kind <= CounterKind::ticks; }
  bool is_error() const {
    return kind == CounterKind::cable_error || kind == CounterKind::other_error;
  }
  bool is_optional() const { return number(counter) >= kCounterCount; }
};

const CounterFacts& facts_of(Counter counter);

// One reading of a port's counters. A counter that was not read has no value, never 0.
class PortCounters {
 public:
  // Counters stop at their largest value, so a saturated one says only "at least this".
  void set(Counter counter, std::uint64_t value, bool saturated = false) {
    values_[number(counter)] = value;
    known_ |= bit(counter);
    saturated_ = saturated ? saturated_ | bit(counter) : saturated_ & ~bit(counter);
  }
  std::optional<std::uint64_t> get(Counter counter) const {
    return (known_ & bit(counter)) != 0 ? std::optional(values_[number(counter)]) : std::nullopt;
  }
  bool saturated(Counter counter) const { return (saturated_ & bit(counter)) != 0; }

  bool operator==(const PortCounters&) const = default;

 private:
  static std::uint32_t bit(Counter counter) { return 1U << number(counter); }

  std::array<std::uint64_t, kCounterCountWithOptional> values_{};
  std::uint32_t known_ = 0;
  std::uint32_t saturated_ = 0;
};

// A port's optional counters for each SL or VL. All saturate, and a set that it lacks is absent.
struct LaneCounters {
  using Words = std::array<std::uint32_t, kServiceLevels>;
  using Ticks = std::array<std::uint16_t, kServiceLevels>;

  std::optional<Words> transmit_data_by_sl;
  std::optional<Ticks> transmit_wait_by_vl;

  bool operator==(const LaneCounters&) const = default;
};

}  // namespace ibwarden
