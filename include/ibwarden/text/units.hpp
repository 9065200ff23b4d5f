#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Each parser takes the whole text or gives nothing. Blanks around a unit and letter case are free.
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

}  // namespace ibwarden::text
