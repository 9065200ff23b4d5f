#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "ibwarden/fabric/ids.hpp"

namespace ibwarden {

// Both are in order of size, unlike their codes on the wire.
enum class Width : std::uint8_t { unknown, x1, x2, x4, x8, x12 };
enum class Speed : std::uint8_t { unknown, sdr, ddr, qdr, fdr10, fdr, edr, hdr, ndr, xdr };

inline constexpr std::array kWidths = {Width::x1, Width::x2, Width::x4, Width::x8, Width::x12};
inline constexpr std::array kSpeeds = {Speed::sdr, Speed::ddr, Speed::qdr, Speed::fdr10, Speed::fdr,
                                       Speed::edr, Speed::hdr, Speed::ndr, Speed::xdr};

// The widths or speeds that a port supports or enables.
template <typename Member>
class RateSet {
 public:
  constexpr RateSet() = default;
  constexpr RateSet(std::initializer_list<Member> members) {
    for (const Member member : members) add(member);
  }

  constexpr void add(Member member) { bits_ |= 1U << number(member); }
  constexpr bool has(Member member) const { return (bits_ >> number(member) & 1U) != 0; }
  constexpr RateSet operator&(RateSet other) const {
    other.bits_ &= bits_;
    return other;
  }
  // Unknown if the set is empty.
  constexpr Member best() const {
    unsigned highest = 0;
    while (bits_ >> (highest + 1) != 0) ++highest;
    return static_cast<Member>(highest);
  }
  bool operator==(const RateSet&) const = default;

 private:
  std::uint16_t bits_ = 0;
};

using Widths = RateSet<Width>;
using Speeds = RateSet<Speed>;

struct LinkRate {
  Width width = Width::unknown;
  Speed speed = Speed::unknown;

  bool known() const { return width != Width::unknown && speed != Speed::unknown; }
  // What is left for data after line coding; 0 unless known.
  double bits_per_second() const;
  bool operator==(const LinkRate&) const = default;
};

unsigned lanes(Width width);
inline bool is_slower(LinkRate a, LinkRate b) { return a.bits_per_second() < b.bits_per_second(); }
// True of a width that a link has only when lanes have failed. Split cables brought 2x with HDR,
// and the planes of XDR 1x.
bool has_lost_lanes(LinkRate rate);
// A link that cannot train falls back to SDR, and no device that old is used beside FDR.
inline bool has_fallen_back(LinkRate rate, Speed beside) {
  return rate.speed == Speed::sdr && beside >= Speed::fdr;
}

// "4x", "EDR", "4xEDR". What is unknown is "?".
std::string to_string(Width width);
std::string to_string(Speed speed);
std::string to_string(LinkRate rate);
// "4xEDR (100 Gb/s)".
std::string with_bit_rate(LinkRate rate);

// In any letter case. Question marks give unknown, and other text nothing.
std::optional<Width> parse_width(std::string_view text);
std::optional<Speed> parse_speed(std::string_view text);
std::optional<LinkRate> parse_rate(std::string_view text);

template <>
inline constexpr bool kFormatsAsString<Width> = true;
template <>
inline constexpr bool kFormatsAsString<Speed> = true;
template <>
inline constexpr bool kFormatsAsString<LinkRate> = true;

}  // namespace ibwarden
