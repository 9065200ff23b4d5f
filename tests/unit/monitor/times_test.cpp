#include <cstdlib>

#include "monitor_support.hpp"

namespace ibwarden::monitor {
namespace {

class TimesInBerlin : public ::testing::Test {
 protected:
  void SetUp() override { setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1); }
  void TearDown() override { unsetenv("TZ"); }

  static std::string parsed(std::string_view text) {
    const auto time = parse_time(text, kNewYear + 9h);
    return time ? local_time(*time) : "refused";
  }
};

TEST_F(TimesInBerlin, AreTakenAsPeopleGiveThem) {
  EXPECT_EQ(parsed("now"), "2026-01-01 10:00:00");
  EXPECT_EQ(parsed("03:00"), "2026-01-01 03:00:00");
  EXPECT_EQ(parsed("23:30"), "2025-12-31 23:30:00");
  EXPECT_EQ(parsed(" Yesterday 3:05 "), "2025-12-31 03:05:00");
  EXPECT_EQ(parsed("today"), "2026-01-01 00:00:00");
  EXPECT_EQ(parsed("1w"), "2025-12-25 10:00:00");
  EXPECT_EQ(parsed("2 d ago"), "2025-12-30 10:00:00");
  EXPECT_EQ(parsed("2025-07-01 03:00"), "2025-07-01 03:00:00");
  EXPECT_EQ(parsed("2025-07-01T03:00:09Z"), "2025-07-01 05:00:09");
  EXPECT_EQ(parsed("2025-12-01 03:00 -0530"), "2025-12-01 09:30:00");
  EXPECT_EQ(parsed("2025-12-01 03:00-00:30"), "2025-12-01 04:30:00");
  EXPECT_EQ(parsed("2025-12-01 03:00+02"), "2025-12-01 02:00:00");
  EXPECT_EQ(parsed("2025-12-01 03:00 UTC"), "2025-12-01 04:00:00");
  EXPECT_EQ(parsed("2025-12-01 03:00 -05:00"), "2025-12-01 09:00:00");
}

TEST_F(TimesInBerlin, AreRefusedRatherThanGuessed) {
  for (const char* text : {"", "3", "25:00", "3:00 pm", "01/02/2026", "25-12-01", "2026-02-30",
                           "03:00Z", "2026-01-01 03:00 EST", "-3h", "today 03:00Z", "2200-01-01",
                           "2026-01-01 03:00 05", "2026-01-01 03:00 +25:00", "2026-01-01Z"}) {
    EXPECT_EQ(parsed(text), "refused") << text;
  }
}

}  // namespace
}  // namespace ibwarden::monitor
