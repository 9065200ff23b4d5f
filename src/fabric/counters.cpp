#include "ibwarden/fabric/counters.hpp"

#include <algorithm>

namespace ibwarden {
namespace {

constexpr auto kCounters = [] {
  using enum Counter;
  using enum CounterKind;
  return std::to_array<CounterFacts>({
      {symbol_errors, "SymbolErrorCounter", cable_error, "symbol_errors", true},
      {link_error_recoveries, "LinkErrorRecoveryCounter", cable_error, "link_error_recoveries"},
      {link_downed, "LinkDownedCounter", other_error, "link_downed", true},
      {receive_errors, "PortRcvErrors", cable_error, "receive_errors", true},
      {remote_physical_errors, "PortRcvRemotePhysicalErrors", other_error,
       "remote_physical_errors"},
      {switch_relay_errors, "PortRcvSwitchRelayErrors", other_error, "switch_relay_errors"},
      {transmit_discards, "PortXmitDiscards", other_error, "transmit_discards", true},
      {transmit_constraint_errors, "PortXmitConstraintErrors", other_error,
       "transmit_constraint_errors"},
      {receive_constraint_errors, "PortRcvConstraintErrors", other_error,
       "receive_constraint_errors"},
      {local_link_integrity_errors, "LocalLinkIntegrityErrors", cable_error,
       "local_link_integrity_errors"},
      {buffer_overrun_errors, "ExcessiveBufferOverrunErrors", cable_error, "buffer_overrun_errors"},
      {vl15_dropped, "VL15Dropped", management_drop, "vl15_dropped"},
      {transmit_wait, "PortXmitWait", ticks, "transmit_wait_ticks", true},
      {transmit_data, "PortXmitData", words, "transmit_bytes", true},
      {receive_data, "PortRcvData", words, "receive_bytes", true},
      {transmit_packets, "PortXmitPkts", packets, "transmit_packets"},
      {receive_packets, "PortRcvPkts", packets, "receive_packets"},
      {fec_corrected_blocks, "PortFECCorrectableBlockCounter", correction, "fec_corrected_blocks",
       true},
      {fec_uncorrectable_blocks, "PortFECUncorrectableBlockCounter", cable_error,
       "fec_uncorrectable_blocks", true},
      {fec_corrected_symbols, "PortFECCorrectedSymbolCounter", correction, "fec_corrected_symbols",
       true},
      {inactive_discards, "PortInactiveDiscards", discard_cause},
      {mtu_discards, "PortNeighborMTUDiscards", discard_cause},
      {switch_lifetime_discards, "PortSwLifetimeLimitDiscards", discard_cause},
      {head_of_queue_discards, "PortSwHOQLifetimeLimitDiscards", discard_cause},
  });
}();

static_assert(kCounters.size() == kCounterCountWithOptional &&
              std::ranges::is_sorted(kCounters, {}, &CounterFacts::counter));

}  // namespace

std::array<Counter, kCounterCount> all_counters() {
  std::array<Counter, kCounterCount> all{};
  for (unsigned i = 0; i < kCounterCount; ++i) all[i] = static_cast<Counter>(i);
  return all;
}

std::array<Counter, kCounterCountWithOptional> all_counters_with_optional() {
  std::array<Counter, kCounterCountWithOptional> all{};
  for (unsigned i = 0; i < all.size(); ++i) all[i] = static_cast<Counter>(i);
  return all;
}

const CounterFacts& facts_of(Counter counter) { return kCounters.at(number(counter)); }

std::string_view name_of(Counter counter) { return facts_of(counter).name; }

}  // namespace ibwarden
