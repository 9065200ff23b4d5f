#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Each parser returns nothing unless the whole text is valid. Blanks around a unit and letter case
// are ignored.
namespace ibwarden::text {

// Decimal, or hexadecimal after "0x". A leading zero does not mean octal.
std::optional<std::uint64_t> parse_unsigned(std::string_view text);
// With or without "0x".
std::optional<std::uint64_t> parse_hex(std::string_view text);
// Finite and not negative.
std::optional<double> parse_decimal(std::string_view text);

// "10us", "1.5 ms", "30s", "2m", "1h". The unit is required.
std::optional<std::chrono::nanoseconds> parse_duration(std::string_view text);
// "100Gbit", "20 Mbit/s", "400Gb/s", "25Gbps", in bits a second. The unit is required.
std::optional<double> parse_bit_rate(std::string_view text);
// "4096", "64KiB", "1M". K, M and G are powers of two, however they are spelled.
std::optional<std::uint64_t> parse_size(std::string_view text);

// Three significant digits: "462 us", "27.7 ms"; "100 Gb/s".
std::string format_duration(std::chrono::duration<double> duration);
std::string format_bit_rate(double bits_per_second);
// How long something was watched, in one unit: "10 s", "12 min", "3.5 days".
std::string format_period(std::chrono::duration<double> period);
// A time on the clock or a setting, in its two largest units: "45 s", "3 h 5 min", "7 d".
std::string format_span(std::chrono::milliseconds span);

// What an option or a key allows.
struct TimeRange {
  std::chrono::milliseconds least;
  std::chrono::milliseconds most;

  bool contains(std::chrono::nanoseconds time) const { return time >= least && time <= most; }
};

// "a time from 100 ms to 1 h".
std::string to_string(const TimeRange& range);

}  // namespace ibwarden::text
