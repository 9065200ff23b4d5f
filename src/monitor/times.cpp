#include "ibwarden/monitor/times.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::monitor {
namespace {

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

// Consumes the first of the formats that fits.
bool take_fields(const char*& rest, std::initializer_list<const char*> formats, std::tm& parts) {
  for (const char* format : formats) {
    std::tm tried = parts;
    if (const char* end = strptime(rest, format, &tried)) {
      parts = tried;
      rest = end;
      return true;
    }
  }
  return false;
}

bool is_real_day(const std::tm& parts) {
  using namespace std::chrono;
  const year_month_day date = year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
  return date.ok() && date.year() >= year(1970) && date.year() < year(2200);
}

Time from_local(std::tm parts) {
  parts.tm_isdst = -1;
  return Time(std::chrono::seconds(mktime(&parts)));
}

std::optional<Time> parse_calendar_time(const std::string& text, Time now) {
  std::tm parts = local_parts(now);
  parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
  const char* rest = text.c_str();
  const bool yesterday = take_fields(rest, {"yesterday"}, parts);
  const bool has_day = yesterday || take_fields(rest, {"today", "%Y-%m-%d"}, parts);
  if (!is_real_day(parts)) return std::nullopt;
  if (yesterday) --parts.tm_mday;
  if (has_day && *rest == 't') ++rest;
  const bool has_clock = take_fields(rest, {" %H:%M:%S", " %H:%M"}, parts);
  if (!has_day && !has_clock) return std::nullopt;

  const std::string_view zone = text::trim(rest);
  if (zone.empty()) {
    if (!has_day && from_local(parts) > now) --parts.tm_mday;
    return from_local(parts);
  }
  // Which day is "today" in another zone is anybody's guess, so a zone needs a date.
  if (!has_clock || text.find('-') != 4) return std::nullopt;
  std::tm offset{};
  const bool utc = zone == "z" || zone == "utc";
  if (!utc && (!take_fields(rest, {" %z"}, offset) || *rest != '\0')) return std::nullopt;
  return Time(std::chrono::seconds(timegm(&parts) - offset.tm_gmtoff));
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

std::string format_span(Span span) {
  if (span < std::chrono::seconds(1)) return fmt::format("{} ms", span.count());
  constexpr std::array<std::pair<const char*, std::int64_t>, 4> kUnits = {
      {{"d", 86'400}, {"h", 3'600}, {"min", 60}, {"s", 1}}};
  const std::int64_t seconds = std::chrono::round<std::chrono::seconds>(span).count();
  const auto* unit =
      std::ranges::find_if(kUnits, [&](auto each) { return seconds >= each.second; });
  std::string shown = fmt::format("{} {}", seconds / unit->second, unit->first);
  const std::int64_t left = seconds % unit->second;
  if (left == 0 || left < unit[1].second) return shown;
  return fmt::format("{} {} {}", shown, left / unit[1].second, unit[1].first);
}

}  // namespace ibwarden::monitor
