#include "ibwarden/text/dates.hpp"

#include <gtest/gtest.h>

namespace ibwarden::text {
namespace {

TEST(Dates, AreReadInEveryLocalesSpelling) {
  for (const char* date :
       {"2027-9-30", "2027. 09. 30.", "2027\u5e749\u670830\u65e5", "2027-Sep-30", "30 Sept 2027",
        "30SEP2027", "30-sep-27", "September 30, 2027", "9/30/2027 1:00 PM", "30.9.2027"}) {
    EXPECT_EQ(iso_date(read_date(date, {})), "2027-09-30") << date;
  }
}

TEST(Dates, NoPartIsGuessed) {
  for (const char* date : {"Jan 2027", "1/2027", "30 Sep", "31 Sep 2027", "9/30/27", "1/2/2027",
                           "2027-09-301", "30-09-20271", "30 Sep 2027 or so", "-", ""}) {
    EXPECT_THROW(read_date(date, {}), Error) << date;
  }
}

TEST(Dates, AnIsoTimeKeepsItsZone) {
  using namespace std::chrono_literals;
  const auto noon = std::chrono::sys_days(2026y / 1 / 31) + 12h;
  for (const char* time :
       {"2026-01-31T12:00:00Z", "2026-01-31T12:00:00.250Z", "2026-01-31T13:30:00+01:30"}) {
    EXPECT_EQ(parse_iso_time(time).value().in_utc(), noon) << time;
  }
  for (const char* zone : {"-", "-x", "-1", "-01:", "+", "+25:00"}) {
    EXPECT_FALSE(parse_iso_time(std::string("2026-01-31T12:00") + zone)) << zone;
  }
}

}  // namespace
}  // namespace ibwarden::text
