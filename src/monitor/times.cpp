#include "ibwarden/monitor/times.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include "ibwarden/text/dates.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::monitor {
namespace {

// Later times would soon not fit as nanoseconds.
constexpr std::chrono::sys_days kFirstDayRefused = std::chrono::year(2200) / 1 / 1;

std::tm local_parts(Time time) {
  const std::time_t seconds =
      std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm parts{};
  tzset();
  localtime_r(&seconds, &parts);
  return parts;
}

std::string format_local(Time time, const char* format) {
  const std::tm parts = local_parts(time);
  std::array<char, 64> shown{};
  return {shown.data(), std::strftime(shown.data(), shown.size(), format, &parts)};
}

// The C library knows the local zone, and when its clocks change.
Time from_local(std::chrono::sys_seconds on_the_wall) {
  const std::time_t seconds = on_the_wall.time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  parts.tm_isdst = -1;
  return Time(std::chrono::seconds(mktime(&parts)));
}

std::optional<Time> parse_calendar_time(std::string words, Time now) {
  using std::chrono::days;
  const auto today =
      std::chrono::floor<days>(now + std::chrono::seconds(local_parts(now).tm_gmtoff));
  bool is_relative = false;
  for (const auto& [word, day] :
       {std::pair<std::string_view, std::chrono::sys_days>("today", today),
        {"yesterday", today - days(1)}}) {
    if (!words.starts_with(word)) continue;
    words.replace(0, word.size(), text::iso_date(day));
    is_relative = true;
  }
  const auto given = text::parse_iso_time(words);
  if (!given || given->day >= kFirstDayRefused) return std::nullopt;
  if (given->ahead_of_utc) return is_relative ? std::nullopt : std::optional<Time>(given->in_utc());
  if (given->day) return from_local(given->in_utc());
  const Time on_this_day = from_local(today + *given->time_of_day);
  return on_this_day <= now ? on_this_day : from_local(today - days(1) + *given->time_of_day);
}

}  // namespace

Time time_now() { return std::chrono::floor<Span>(std::chrono::system_clock::now()); }

std::optional<Time> parse_time(std::string_view text, Time now) {
  const std::string words = text::lower(text::trim(text));
  if (words == "now") return now;
  const std::size_t suffix = words.ends_with("ago") ? 3 : 0;
  if (const auto ago = text::parse_duration(words.substr(0, words.size() - suffix))) {
    return std::max(Time(), now - std::chrono::floor<Span>(*ago));
  }
  return parse_calendar_time(words, now);
}

std::string local_time(Time time) { return format_local(time, "%F %T"); }

std::string local_zone(Time time) { return format_local(time, "%Z"); }

}  // namespace ibwarden::monitor
