#pragma once

#include <functional>
#include <set>

#include "catalog.hpp"
#include "format.hpp"
#include "ibwarden/fabric/link_health.hpp"

// Link health in a history. Its tables are made with its first reading, so a file may lack them.
namespace ibwarden::monitor {

// What one port received in some time.
struct HealthSum {
  double bits = 0;
  ByStage<std::optional<double>> errors;
  std::optional<double> celsius;  // the highest

  std::optional<double> rate_of(ErrorStage stage) const;
  HealthSum& operator+=(const HealthSum& more);
};

// The parts of a port's last reading that the history keeps.
struct LatestHealth {
  std::uint64_t read_at_ms = 0;
  std::optional<BitCounts> counts;
  bool retransmits = false;
  std::string last_drop;
  ByStage<std::optional<double>> limits;
};

bool has_health_tables(Database& database);
void create_health_tables(Database& database);

std::map<PortId, LatestHealth> read_latest_health(Database& database, const Catalog& catalog);
void write_latest_health(Database& database, PortId port, const LatestHealth& latest);

void add_health(Database& database, Time time, PortId port, const HealthSum& sum);
// Takes every bucket that overlaps the period.
void each_health(Database& database, const Catalog& catalog, Time since, Time until,
                 const std::function<void(Time start, Span span, PortId, const HealthSum&)>& take);
// Merges the hours of one day that ended before `merge_before`, and drops one day that ended before
// `drop_before`.
void age_health(Database& database, Time merge_before, Time drop_before);

}  // namespace ibwarden::monitor
