#include "ibwarden/text/units.hpp"

#include <gtest/gtest.h>

namespace ibwarden::text {
namespace {

using namespace std::chrono_literals;

TEST(Units, NumbersAreWholeOrNothing) {
  EXPECT_EQ(parse_unsigned(" 010 "), 10U);
  EXPECT_EQ(parse_unsigned("0XfF"), 255U);
  for (const char* bad : {"", "-1", "1x", "1.5", "18446744073709551616"}) {
    EXPECT_EQ(parse_unsigned(bad), std::nullopt) << bad;
  }
}

TEST(Units, AQuantityNeedsAUnitThatMeansOneThing) {
  EXPECT_EQ(parse_duration("1.5 MS"), 1500us);
  EXPECT_EQ(parse_duration("10"), std::nullopt);
  EXPECT_EQ(parse_bit_rate("20 Mbit/s"), 20e6);
  EXPECT_EQ(parse_bit_rate("400Gb/s"), 400e9);
  EXPECT_EQ(parse_bit_rate("12GB/s"), std::nullopt);
  EXPECT_EQ(parse_size("64KiB"), 65536U);
}

TEST(Units, FiguresHaveThreeDigits) {
  EXPECT_EQ(format_duration(27'740us), "27.7 ms");
  EXPECT_EQ(format_duration(999'900ns), "1 ms");
  EXPECT_EQ(format_bit_rate(2400e9), "2400 Gb/s");
}

TEST(Units, SpansShowTheirTwoLargestUnits) {
  EXPECT_EQ(format_span(250ms), "250 ms");
  EXPECT_EQ(format_span(45s), "45 s");
  EXPECT_EQ(format_span(3h + 5min + 7s), "3 h 5 min");
  EXPECT_EQ(format_span(168h + 5min), "7 d");
}

TEST(Units, ARangeOfTimesHoldsBothItsEnds) {
  const TimeRange range = {100ms, 1h};
  EXPECT_TRUE(range.contains(100ms) && range.contains(1h));
  EXPECT_FALSE(range.contains(100ms - 1ns) || range.contains(1h + 1ns));
  EXPECT_EQ(to_string(range), "a time from 100 ms to 1 h");
  EXPECT_EQ(to_string(TimeRange{24h, std::chrono::days(36'500)}), "a time from 1 d to 100 years");
}

}  // namespace
}  // namespace ibwarden::text
