#include "ibwarden/fabric/rate.hpp"

#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden {
namespace {

constexpr std::array<std::string_view, 6> kWidthNames = {"?x", "1x", "2x", "4x", "8x", "12x"};
constexpr std::array<unsigned, 6> kLanes = {0, 1, 2, 4, 8, 12};
constexpr std::array<std::string_view, 10> kSpeedNames = {"?",   "SDR", "DDR", "QDR", "FDR10",
                                                          "FDR", "EDR", "HDR", "NDR", "XDR"};
// SDR, DDR and QDR carry 8 data bits in 10; FDR carries 64 in 66.
constexpr std::array<double, 10> kLaneGigabits = {0,  2,  4,   8,  10, 14.0625 * 64 / 66,
                                                  25, 50, 100, 200};

template <typename Member, std::size_t Count>
std::optional<Member> named(const std::array<std::string_view, Count>& names,
                            std::string_view text) {
  for (std::size_t i = 0; i < Count; ++i) {
    if (text::equal_ignoring_case(text, names[i])) return static_cast<Member>(i);
  }
  if (text.starts_with("??") && text.size() <= 3) return Member::unknown;
  return std::nullopt;
}

}  // namespace

double LinkRate::bits_per_second() const {
  return lanes(width) * kLaneGigabits[number(speed)] * 1e9;
}

unsigned lanes(Width width) { return kLanes[number(width)]; }

bool has_lost_lanes(LinkRate rate) {
  if (rate.width == Width::x1) return rate.speed < Speed::xdr;
  return rate.width == Width::x2 && rate.known() && rate.speed < Speed::hdr;
}

std::string to_string(Width width) { return std::string(kWidthNames[number(width)]); }
std::string to_string(Speed speed) { return std::string(kSpeedNames[number(speed)]); }
std::string to_string(LinkRate rate) { return to_string(rate.width) + to_string(rate.speed); }

std::string with_bit_rate(LinkRate rate) {
  if (!rate.known()) return to_string(rate);
  return fmt::format("{} ({})", rate, text::format_bit_rate(rate.bits_per_second()));
}

std::optional<Width> parse_width(std::string_view text) { return named<Width>(kWidthNames, text); }
std::optional<Speed> parse_speed(std::string_view text) { return named<Speed>(kSpeedNames, text); }

std::optional<LinkRate> parse_rate(std::string_view text) {
  // ibnetdiscover prints an unknown width as "??", with no "x".
  for (const std::size_t split : {2, 3}) {
    if (text.size() <= split) break;
    const auto width = parse_width(text.substr(0, split));
    const auto speed = parse_speed(text.substr(split));
    if (width && speed) return LinkRate{*width, *speed};
  }
  return std::nullopt;
}

}  // namespace ibwarden
