#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace ibwarden::monitor {

using Span = std::chrono::milliseconds;
using Time = std::chrono::sys_time<Span>;

Time time_now();

// A time as people give it, in the local zone unless it names one: "now"; "3h" or "2d ago";
// "03:00", the latest such time; "yesterday 03:00"; "2026-01-31 03:00"; "2026-01-31T03:00:00Z".
std::optional<Time> parse_time(std::string_view text, Time now);

// "2026-01-31 13:00:00", and the zone that this is in, such as "CET".
std::string local_time(Time time);
std::string local_zone(Time time);

inline double in_seconds(std::chrono::duration<double> span) { return span.count(); }

}  // namespace ibwarden::monitor
