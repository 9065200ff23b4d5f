#pragma once

#include <algorithm>

#include "ibwarden/audit/audit.hpp"
#include "ibwarden/audit/rules.hpp"

// The checks of the audit. Each is defined in one file under links, health, counters or nodes.
namespace ibwarden::audit {

struct PlacedLinks;

// Adds nothing if the sweep has already listed the topic, because the sweep knows the reason
// better. `topic` is how the sweep's entry starts, as in the namespace `unread`.
inline void list_as_not_checked(Report& report, std::string_view topic, std::string why) {
  const auto is_it = [&](const NotChecked& entry) { return entry.what.starts_with(topic); };
  if (std::ranges::any_of(report.not_checked, is_it)) return;
  report.not_checked.push_back({std::string(topic), std::move(why)});
}

void check_states(const Snapshot& snapshot, const Options& options, Report& report);
// Rates, MTUs and lanes.
void check_links(const Snapshot& snapshot, const Options& options, Report& report);
void check_rates(const Snapshot& snapshot, const PlacedLinks& placed_links,
                 const Snapshot* baseline, Report& report);
void check_optics(const Snapshot& snapshot, const Options& options, Report& report);
void check_bit_errors(const Snapshot& snapshot, const Options& options, Report& report);
void check_temperatures(const Snapshot& snapshot, const Options& options, Report& report);
void check_last_drops(const Snapshot& snapshot, Report& report);
// Adds the reason for the last drop to each link that flaps or is down. Call it after the other
// checks.
void add_reasons_for_drops(const Snapshot& snapshot, Report& report);
// Adds each bad cable's serial number, length and optical power. Call it after the other checks.
void add_cable_details(const Snapshot& snapshot, Report& report);
void check_firmware(const Snapshot& snapshot, Report& report);
void check_counters(const Snapshot& snapshot, const Options& options, Report& report);
void check_adaptive_routing(const Snapshot& snapshot, Report& report);
void check_identities(const Snapshot& snapshot, Report& report);

}  // namespace ibwarden::audit
