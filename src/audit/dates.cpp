#include "dates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::audit {
namespace {

using Day = std::optional<std::chrono::sys_days>;

// The runs of digits and of letters, up to the hour of a time.
std::vector<std::string> date_words(std::string text) {
  const auto kind = [](char c) { return c >= '0' && c <= '9' ? 1 : c >= 'a' && c <= 'z' ? 2 : 0; };
  if (const std::size_t colon = text.find(':'); colon != std::string::npos) {
    const std::size_t before_hour = text.find_last_of(" t", colon);
    text.erase(before_hour == std::string::npos ? 0 : before_hour);
  }
  std::vector<std::string> words;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (kind(text[i]) == 0) continue;
    if (i == 0 || kind(text[i]) != kind(text[i - 1])) words.emplace_back();
    words.back() += text[i];
  }
  return words;
}

std::optional<std::uint64_t> month_named(std::string_view word) {
  constexpr std::array<std::string_view, 12> kMonths = {
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};
  const auto* found = std::ranges::find_if(
      kMonths, [&](std::string_view name) { return word.size() >= 3 && name.starts_with(word); });
  return found == kMonths.end() ? std::nullopt
                                : std::optional<std::uint64_t>(found - kMonths.begin() + 1);
}

Day day_from(const std::string& year, const std::string& month, const std::string& day) {
  const bool named = month_named(month).has_value();
  const auto y = text::parse_unsigned(year.size() == 2 && named ? "20" + year : year);
  const auto m = named ? month_named(month) : text::parse_unsigned(month);
  const auto d = text::parse_unsigned(day);
  if (!y || !m || !d || *y < 2000 || *y > 9999 || *m > 12 || *d > 31) return std::nullopt;
  const std::chrono::year_month_day date{std::chrono::year(static_cast<int>(*y)),
                                         std::chrono::month(*m), std::chrono::day(*d)};
  return date.ok() ? Day(date) : std::nullopt;
}

}  // namespace

std::chrono::sys_days read_date(std::string_view text, const FilePlace& where) {
  const std::vector<std::string> words = date_words(text::lower(text));
  if (words.size() == 3) {
    if (const Day iso = words[0].size() == 4 ? day_from(words[0], words[1], words[2]) : Day()) {
      return *iso;
    }
    const Day day_first = day_from(words[2], words[1], words[0]);
    // No locale that writes dots puts the month's number first.
    const bool dotted = std::ranges::count(text, '.') >= 2 && !month_named(words[0]);
    const Day month_first = dotted ? Day() : day_from(words[2], words[0], words[1]);
    if (day_first && month_first && day_first != month_first) {
      throw Error(where,
                  fmt::format("the date '{}' could be {} or {}", text, iso_date(*day_first),
                              iso_date(*month_first)),
                  "write it as one of those");
    }
    if (day_first || month_first) return day_first ? *day_first : *month_first;
  }
  throw Error(where, fmt::format("'{}' is not a date with a day, a month and a whole year", text),
              "write it as in 2027-01-31");
}

std::string iso_date(std::chrono::sys_days day) {
  const std::chrono::year_month_day date(day);
  return fmt::format("{}-{:02}-{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

}  // namespace ibwarden::audit
