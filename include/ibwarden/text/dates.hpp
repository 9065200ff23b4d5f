#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "ibwarden/os/error.hpp"

namespace ibwarden::text {

// A date, a time of day or both, with only what was written.
struct IsoTime {
  std::optional<std::chrono::sys_days> day;
  std::optional<std::chrono::seconds> time_of_day;
  std::optional<std::chrono::minutes> ahead_of_utc;  // only if it has both of those

  // It must have a day. Without a zone, it is taken to be in UTC.
  std::chrono::sys_seconds in_utc() const;
};

// "2026-01-31", "3:00", "2026-01-31 03:00:09", "2026-01-31T03:00Z", "2026-01-31 03:00 -05:00".
std::optional<IsoTime> parse_iso_time(std::string_view text);

// A date as a spreadsheet writes it in any locale: "2027-01-31", "31.01.2027", "1/31/2027",
// "31-Jan-27", "January 31, 2027". A time after it is ignored. Throws Error, naming `where`, on one
// that is not a date or could be two.
std::chrono::sys_days read_date(std::string_view text, const FilePlace& where);

// "2027-01-31".
std::string iso_date(std::chrono::sys_days day);

}  // namespace ibwarden::text
