#pragma once

#include "reader.hpp"

namespace ibwarden::monitor {

struct Rise {
  double weight = 0;  // to order links by
  std::string note;
};

// A rate has risen if it is ten times what it was. At or above the audit's warning level, it has
// also risen if it has doubled or has no earlier record.
std::optional<Rise> worst_rise(const HealthSum& before, const HealthSum& now,
                               const LatestHealth& port);

// The bit error rates and temperatures at a port and its peer, if any were recorded.
void add_health_course(Report& report, HistoryReader& reader, Period period, LinkIds ends,
                       Span step);

}  // namespace ibwarden::monitor
