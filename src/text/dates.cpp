#include "ibwarden/text/dates.hpp"

#include <date/date.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <sstream>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::text {
namespace {

using DateFormats = std::initializer_list<const char*>;
using Day = std::optional<std::chrono::sys_days>;

struct DateFields {
  date::fields<std::chrono::microseconds> calendar;
  std::chrono::minutes offset{};
};

// Takes from the start of `rest` what the first fitting format reads.
std::optional<DateFields> take_fields(std::string_view& rest, DateFormats formats) {
  for (const char* format : formats) {
    std::istringstream in{std::string(rest)};
    DateFields fields;
    std::string zone;
    if (!date::from_stream(in, format, fields.calendar, &zone, &fields.offset)) continue;
    rest.remove_prefix(in.eof() ? rest.size() : static_cast<std::size_t>(in.tellg()));
    return fields;
  }
  return std::nullopt;
}

// When %T does not fit, date 3.0 converts seconds that it never read.
std::optional<DateFields> take_clock(std::string_view& rest) {
  std::string_view after = rest;
  if (!take_fields(after, {" %R"})) return std::nullopt;
  const bool has_seconds = after.size() > 1 && after[0] == ':' &&
                           std::isdigit(static_cast<unsigned char>(after[1])) != 0;
  return take_fields(rest, {has_seconds ? " %T" : " %R"});
}

Day day_of(const std::optional<DateFields>& fields, int earliest_year) {
  if (!fields) return std::nullopt;
  const date::year_month_day day = fields->calendar.ymd;
  if (!day.ok() || day.year() < date::year(earliest_year)) return std::nullopt;
  return date::sys_days(day);
}

// "January 31, 2027 12:00" becomes "january-31-2027".
std::string dashed_date(std::string_view text) {
  std::string words = lower(text);
  if (const std::size_t colon = words.find(':'); colon != std::string::npos) {
    const std::size_t before_hour = words.find_last_of(" t", colon);
    words.erase(before_hour == std::string::npos ? 0 : before_hour);
  }
  std::ranges::replace_if(words, [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  std::vector<std::string> parts;
  for (const std::string_view part : split(words, ' ')) {
    if (!part.empty()) parts.emplace_back(part == "sept" ? "sep" : part);  // as in Britain
  }
  return join(parts, "-");
}

Day whole_date(std::string_view dashed, DateFormats formats) {
  for (const char* format : formats) {
    std::string_view rest = dashed;
    const Day day = day_of(take_fields(rest, {format}), 2000);
    if (day && rest.empty()) return day;
  }
  return std::nullopt;
}

}  // namespace

std::chrono::sys_seconds IsoTime::in_utc() const {
  return day.value() + time_of_day.value_or(std::chrono::seconds(0)) -
         ahead_of_utc.value_or(std::chrono::minutes(0));
}

std::optional<IsoTime> parse_iso_time(std::string_view text) {
  const std::string words = lower(trim(text));
  std::string_view rest = words;
  IsoTime time;
  if (const auto date = take_fields(rest, {"%Ft", "%F"})) {
    time.day = day_of(date, 1970);
    if (!time.day) return std::nullopt;
  }
  if (const auto clock = take_clock(rest)) {
    if (!clock->calendar.tod.in_conventional_range()) return std::nullopt;
    time.time_of_day = std::chrono::floor<std::chrono::seconds>(clock->calendar.tod.to_duration());
  }
  rest = trim(rest);
  // A time with a zone needs a date, because "today" is ambiguous in another zone.
  if (time.day && time.time_of_day && rest.find_first_of("+-zu") == 0) {
    // date 3.0 overflows on a minus that two digits do not follow.
    if (rest[0] == '-' && std::min(rest.find_first_not_of("0123456789", 1), rest.size()) < 3) {
      return std::nullopt;
    }
    const auto zone = take_fields(rest, {"z", "utc", rest.size() == 5 ? "%z" : "%Ez"});
    if (!zone || std::chrono::abs(zone->offset) >= std::chrono::days(1)) return std::nullopt;
    time.ahead_of_utc = zone->offset;
  }
  if (!rest.empty() || (!time.day && !time.time_of_day)) return std::nullopt;
  return time;
}

std::chrono::sys_days read_date(std::string_view text, const FilePlace& where) {
  const std::string dashed = dashed_date(text);
  const Day plain = whole_date(dashed, {"%Y-%m-%d", "%Y-%b-%d", "%d-%b-%Y", "%d-%b-%y", "%d%b%Y",
                                        "%d%b%y", "%b-%d-%Y", "%b-%d-%y"});
  if (plain) return *plain;
  const Day day_first = whole_date(dashed, {"%d-%m-%Y"});
  // No locale that writes dots puts the month's number first.
  const bool dotted = std::ranges::count(text, '.') >= 2;
  const Day month_first = dotted ? Day() : whole_date(dashed, {"%m-%d-%Y"});
  if (day_first && month_first && day_first != month_first) {
    throw Error(where,
                fmt::format("the date '{}' could be {} or {}", text, iso_date(*day_first),
                            iso_date(*month_first)),
                "write it in one of those two forms");
  }
  if (day_first) return *day_first;
  if (month_first) return *month_first;
  throw Error(where, fmt::format("'{}' is not a date with a day, a month and a whole year", text),
              "write it as in 2027-01-31");
}

std::string iso_date(std::chrono::sys_days day) {
  return (std::ostringstream() << date::year_month_day(day)).str();
}

}  // namespace ibwarden::text
