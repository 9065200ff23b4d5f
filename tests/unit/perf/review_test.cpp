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

TEST(Review, LatencyIsJudgedByTheMediumAndThePathsLength) {
  const auto status = [](double latency, bool is_roce, std::optional<unsigned> switches) {
    Session session = session_with(11'700, 11'600, latency);
    session.client.port.ethernet = session.server.port.ethernet = is_roce;
    return review(session, nullptr, 0.1, switches).exit_status();
  };
  EXPECT_EQ(status(2.8, false, 1) + status(3.7, false, {}) + status(5.6, true, {}), 0);
  EXPECT_EQ(status(3.7, false, 1), 1);
  EXPECT_EQ(status(5.6, true, 1), 1);
  EXPECT_EQ(status(5.6, false, {}), 1);
  EXPECT_EQ(status(5.6, false, 5), 0);
  EXPECT_EQ(review(session_with(11'700, 11'600, 3.7), nullptr, 0.1).not_checked.size(), 1);
}

TEST(Review, OneQpIsHeldToOneMemberOfABond) {
  Session session = session_with(11'400, 11'400, 1.4);
  for (Side* side : {&session.client, &session.server}) {
    side->port.bits_per_second = 200e9;
    side->port.bond_member_bits_per_second = 100e9;
  }
  EXPECT_EQ(messages_on(session), "");
  session.results[0].conditions.queue_pairs = 4;
  EXPECT_THAT(messages_on(session), HasSubstr("200 Gb/s"));
}

TEST(Review, AtXdrOneQpsReadsNeedNotFillTheLink) {
  Session session = session_with(93'000, 33'000, 1.4);
  session.client.port.bits_per_second = session.server.port.bits_per_second = 800e9;
  EXPECT_EQ(messages_on(session), "");
  session.results[1].conditions.queue_pairs = 4;
  EXPECT_THAT(messages_on(session), HasSubstr("flow control"));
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
  EXPECT_THAT(messages_on(session_with(11'700, 11'600, 4.7)), HasSubstr("over 4.6 us is suspect"));
}

TEST(Review, OnlyWhatGotWorseThanTheToleranceIsARegression) {
  const Session baseline = session_with(11'700, 9000, 1.2);
  EXPECT_EQ(messages_on(session_with(11'000, 11'600, 1.4), &baseline),
            "since then: send-lat of 2 bytes is 1.40 us, and was 1.20 us");
}

TEST(Review, ATestThatTheBaselineCannotJudgeLeavesItIncomplete) {
  const Session now = session_with(11'700, 11'600, 1.4);
  Session baseline = now;
  baseline.results[0].conditions.queue_pairs = 4;
  EXPECT_EQ(review(now, &baseline, 0.1).exit_status(), 3);
  EXPECT_EQ(review(session_with(11'700, 11'600, 2), &baseline, 0.1).exit_status(), 1);
  baseline = session_with(0, 11'600, 1.4);
  EXPECT_EQ(review(now, &baseline, 0.1).exit_status(), 3);
}

TEST(Review, SaysWhatTheRulesOfThumbLeftOut) {
  Session session = session_with(11'700, 11'600, 1.4);
  session.results.back().conditions.size = 65536;
  session.server.port.bits_per_second = 400e9;
  const Report report = review(session, nullptr, 0.1);
  EXPECT_EQ(report.not_checked.at(0).what, "bandwidth above 100 Gb/s");
  EXPECT_EQ(report.not_checked.at(1).what, "latency against the usual limits");
}

TEST(Review, ABaselineWithNothingToCompareLeavesItIncomplete) {
  Session baseline = session_with(11'700, 11'600, 1.4);
  for (Result& result : baseline.results) result.conditions.queue_pairs = 4;
  EXPECT_EQ(review(session_with(11'700, 11'600, 1.4), &baseline, 0.1).exit_status(), 3);
}

}  // namespace
}  // namespace ibwarden::perf
