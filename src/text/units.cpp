#include "ibwarden/text/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <initializer_list>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::text {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};

template <typename Number, typename... Base>
std::optional<Number> whole(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, base...);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

bool has_hex_prefix(std::string_view text) { return equal_ignoring_case(text.substr(0, 2), "0x"); }

std::optional<double> quantity(std::string_view text, std::initializer_list<Unit> units) {
  constexpr double kLargest = 9e18;  // fits 64 bits
  text = trim(text);
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto number = parse_decimal(text.substr(0, digits));
  for (const Unit& unit : units) {
    if (number && equal_ignoring_case(trim(text.substr(digits)), unit.name) &&
        *number * unit.factor < kLargest) {
      return *number * unit.factor;
    }
  }
  return std::nullopt;
}

std::string scaled(double amount, std::initializer_list<Unit> largest_first) {
  Unit chosen{};
  for (const Unit& unit : largest_first) {
    chosen = unit;
    if (std::abs(amount) >= unit.factor * 0.9995) break;
  }
  const double number = amount / chosen.factor;
  return std::abs(number) >= 999.5 ? fmt::format("{:.0f} {}", number, chosen.name)
                                   : fmt::format("{:.3g} {}", number, chosen.name);
}

}  // namespace

std::optional<std::uint64_t> parse_unsigned(std::string_view text) {
  text = trim(text);
  return has_hex_prefix(text) ? parse_hex(text) : whole<std::uint64_t>(text, 10);
}

std::optional<std::uint64_t> parse_hex(std::string_view text) {
  text = trim(text);
  return whole<std::uint64_t>(text.substr(has_hex_prefix(text) ? 2 : 0), 16);
}

std::optional<double> parse_decimal(std::string_view text) {
  const auto number = whole<double>(trim(text));
  return number && std::isfinite(*number) && *number >= 0 ? number : std::nullopt;
}

std::optional<std::chrono::nanoseconds> parse_duration(std::string_view text) {
  const auto nanoseconds = quantity(text, {{"ns", 1},
                                           {"us", 1e3},
                                           {"\u00b5s", 1e3},
                                           {"\u03bcs", 1e3},
                                           {"usec", 1e3},
                                           {"ms", 1e6},
                                           {"msec", 1e6},
                                           {"s", 1e9},
                                           {"sec", 1e9},
                                           {"m", 60e9},
                                           {"min", 60e9},
                                           {"h", 3600e9},
                                           {"d", 24 * 3600e9},
                                           {"w", 7 * 24 * 3600e9}});
  if (!nanoseconds) return std::nullopt;
  return std::chrono::nanoseconds(std::llround(*nanoseconds));
}

std::optional<double> parse_bit_rate(std::string_view text) {
  text = trim(text);
  // "GB/s" is bytes to most readers, so it is not taken for bits.
  if (text.ends_with("B/s") || text.ends_with("Bps")) return std::nullopt;
  for (const std::string_view bits : {"bit/s", "bit", "bps", "b/s"}) {
    if (!lower(text).ends_with(bits)) continue;
    return quantity(text.substr(0, text.size() - bits.size()),
                    {{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}, {"t", 1e12}});
  }
  return std::nullopt;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  const auto bytes = quantity(text, {{"", 1},
                                     {"b", 1},
                                     {"k", 0x1p10},
                                     {"kb", 0x1p10},
                                     {"kib", 0x1p10},
                                     {"m", 0x1p20},
                                     {"mb", 0x1p20},
                                     {"mib", 0x1p20},
                                     {"g", 0x1p30},
                                     {"gb", 0x1p30},
                                     {"gib", 0x1p30}});
  if (!bytes || *bytes != std::floor(*bytes)) return std::nullopt;
  return static_cast<std::uint64_t>(*bytes);
}

std::string format_duration(std::chrono::duration<double> duration) {
  return scaled(duration.count(), {{"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"ns", 1e-9}});
}

std::string format_period(std::chrono::duration<double> period) {
  const double minutes = period.count() / 60;
  if (minutes < 2) return format_duration(period);
  if (minutes < 120) return fmt::format("{:.0f} min", minutes);
  const double hours = minutes / 60;
  return hours < 48 ? fmt::format("{:.1f} h", hours) : fmt::format("{:.1f} days", hours / 24);
}

std::string format_span(std::chrono::milliseconds span) {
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

std::string to_string(const TimeRange& range) {
  constexpr std::chrono::days kYear{365};
  const bool in_years = range.most % kYear == std::chrono::days(0);
  return fmt::format("a time from {} to {}", format_span(range.least),
                     in_years ? counted(range.most / kYear, "year") : format_span(range.most));
}

std::string format_bit_rate(double bits_per_second) {
  return scaled(bits_per_second, {{"Gb/s", 1e9}, {"Mb/s", 1e6}, {"kb/s", 1e3}, {"b/s", 1}});
}

}  // namespace ibwarden::text
