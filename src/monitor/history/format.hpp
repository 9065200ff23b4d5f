#pragma once

#include <array>
#include <string>
#include <string_view>

#include "database.hpp"
#include "ibwarden/fabric/counters.hpp"

// How a history is laid out. format.cpp has the tables.
namespace ibwarden::monitor {

inline constexpr std::int64_t kHistoryVersion = 1;

// Counts are summed in buckets, and old buckets are merged into longer ones. Each count is in
// exactly one bucket.
struct Resolution {
  Span bucket;
  Span kept;

  Time start_of(Time time) const { return time - time.time_since_epoch() % bucket; }
};
inline constexpr std::array<Resolution, 3> kResolutions = {
    {{std::chrono::minutes(5), std::chrono::days(7)},
     {std::chrono::hours(1), std::chrono::days(60)},
     {std::chrono::days(1), Span::max()}}};

// The counters that rarely change, and so get a row only when they do. Files store each by its
// index here, so the order must stay.
inline constexpr std::array kErrorCounters = {Counter::symbol_errors,
                                              Counter::link_error_recoveries,
                                              Counter::link_downed,
                                              Counter::receive_errors,
                                              Counter::remote_physical_errors,
                                              Counter::switch_relay_errors,
                                              Counter::transmit_discards,
                                              Counter::transmit_constraint_errors,
                                              Counter::receive_constraint_errors,
                                              Counter::local_link_integrity_errors,
                                              Counter::buffer_overrun_errors,
                                              Counter::vl15_dropped,
                                              Counter::fec_uncorrectable_blocks};

// What one port did in one bucket.
struct Usage {
  std::uint64_t watched_ms = 0;  // the time between readings of its counters
  // The parts of that for which the traffic or the waits are not known.
  std::uint64_t without_traffic_ms = 0;
  std::uint64_t without_waits_ms = 0;
  std::uint64_t sent_words = 0;
  std::uint64_t received_words = 0;
  std::uint64_t waits = 0;
  // Symbols or blocks that error correction mended, and the time for which that is known.
  std::uint64_t corrections = 0;
  std::uint64_t with_corrections_ms = 0;

  Usage& operator+=(const Usage& more);
  bool operator==(const Usage&) const = default;
};

// Traffic moves on every port in every sweep, and one row for each port would take twice the space
// and be many times slower. So it is packed by blocks of port ids, as LEB128 numbers in Usage's
// order.
inline constexpr std::size_t kPortsInBlock = 32;
using UsageBlock = std::array<Usage, kPortsInBlock>;

std::string pack(const UsageBlock& block);
// Adds to `sum`. False if the bytes are not a block.
bool add_packed(std::string_view bytes, UsageBlock& sum);

// Only the error counters.
std::string pack(const PortCounters& counters);
std::optional<PortCounters> unpack_counters(std::string_view bytes);

// Whether the database is still without tables.
bool is_blank(Database& database);
void create_tables(Database& database);
// Throws Error for another program's database, or a newer version.
void check_format(Database& database);

}  // namespace ibwarden::monitor
