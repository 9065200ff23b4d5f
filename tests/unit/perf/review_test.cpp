#include "ibwarden/perf/review.hpp"

#include <gmock/gmock.h>

namespace ibwarden::perf {
namespace {

using ::testing::HasSubstr;
using traffic::Operation;

// On a 100 Gb/s link, in perftest's MB/sec and microseconds.
Session session_with(double writes, double reads, double send_latency) {
  const auto bandwidth = [](Operation operation, double megabytes) {
    return Result{
        .conditions = {{operation, false}, 1 << 20}, .mtu = 4096, .messages_per_second = megabytes};
  };
  const Side side = {"node", {.mtu = 4096, .bits_per_second = 100e9}};
  return {"then",
          "",
          side,
          side,
          {bandwidth(Operation::write, writes),
           bandwidth(Operation::read, reads),
           {.conditions = {{Operation::send, true}, 2},
            .mtu = 4096,
            .latency = {.typical = send_latency}}}};
}

std::string messages_on(const Session& session, const Session* baseline = nullptr) {
  std::string messages;
  for (const Finding& finding : review(session, baseline, 0.1).findings)
    messages += finding.message;
  return messages;
}

TEST(Review, LineRateNeedsNoComment) {
  EXPECT_EQ(messages_on(session_with(11'700, 11'600, 1.4)), "");
}

TEST(Review, ASweepIsChartedAgainstItsBaseline) {
  Session baseline = session_with(11'700, 11'600, 1.4);
  baseline.results.push_back(baseline.results.front());
  baseline.results.back().conditions.size = 4096;
  Session now = baseline;
  now.results.back().messages_per_second /= 2;
  const auto chart = std::get<SeriesChart>(review(now, &baseline, 0.1).charts.at(0));
  ASSERT_EQ(chart.series.size(), 2);
  EXPECT_TRUE(chart.series[0].baseline);
  const std::vector<SeriesPoint>& points = chart.series[1].points;
  EXPECT_EQ(std::tuple(points.at(0).x, 2 * points[0].y, points[0].missed, points.at(1).missed),
            std::tuple(4096, chart.series[0].points.at(0).y, true, false));
}

TEST(Review, PoorNumbersAreExplained) {
  EXPECT_THAT(messages_on(session_with(8000, 8000, 1.4)), HasSubstr("PCIe 3.0 x8"));
  EXPECT_THAT(messages_on(session_with(11'700, 5800, 1.4)), HasSubstr("flow control"));
  EXPECT_THAT(messages_on(session_with(11'700, 11'600, 2.1)), HasSubstr("over 2 us is suspect"));
}

TEST(Review, OnlyWhatGotWorseThanTheToleranceIsARegression) {
  const Session baseline = session_with(11'700, 9000, 1.2);
  EXPECT_EQ(messages_on(session_with(11'000, 11'600, 1.4), &baseline),
            "since then: send-lat of 2 bytes is 1.40 us, and was 1.20 us");
}

TEST(Review, ABaselineWithNothingToCompareLeavesItIncomplete) {
  Session baseline = session_with(11'700, 11'600, 1.4);
  for (Result& result : baseline.results) result.conditions.queue_pairs = 4;
  EXPECT_EQ(review(session_with(11'700, 11'600, 1.4), &baseline, 0.1).exit_status(), 3);
}

}  // namespace
}  // namespace ibwarden::perf
