#include "ibwarden/report/run.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "ibwarden/report/metrics.hpp"
#include "ibwarden/report/render.hpp"

namespace ibwarden::report {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr Rule kBadLink = {"link.bad", Severity::warning, "", "reseat it"};

std::string as_junit(const Run& run) {
  return os::write_to_string([&](os::Output& out) { write_junit(out, run); });
}

std::string as_metrics(const Run& run) {
  return os::write_to_string([&](os::Output& out) { write_metrics(out, run); });
}

Report twice_the_same_cable() {
  Report report;
  const Places cable = {PortPlace{"a", Guid{1}, PortNumber{2}},
                        PortPlace{"b", Guid{3}, PortNumber{4}, true}};
  report.add(kBadLink, cable, "one");
  report.add(kBadLink, cable, "other");
  return report;
}

TEST(Junit, APassingReportIsNotGreenIfTheCommandThenFailed) {
  const std::string xml = as_junit(
      {.exit_status = 2, .report = Report{.verdict = Verdict::pass}, .problems = {"disk full"}});
  EXPECT_THAT(xml, AllOf(HasSubstr("errors=\"1\""), HasSubstr("message=\"disk full\"")));
  EXPECT_THAT(as_junit({.exit_status = 3}), HasSubstr("<error type=\"exit 3\""));
  EXPECT_THAT(as_junit({.exit_status = 1, .report = Report()}),
              HasSubstr("<failure type=\"exit 1\" message=\"exit status 1;"));
}

TEST(Formats, NoneShowsAPassUnlessTheExitStatusIsZero) {
  const Report partial{.complete = false, .verdict = Verdict::pass};
  EXPECT_THAT(os::write_to_string([&](os::Output& out) { write_text(out, partial); }),
              HasSubstr("verdict: inconclusive"));
  EXPECT_THAT(os::write_to_string([&](os::Output& out) { write_json(out, partial); }),
              HasSubstr(R"("verdict": "inconclusive")"));
  const report::Run incomplete{.exit_status = 3, .report = partial};
  const report::Run failed_later{.exit_status = 2, .report = Report{.verdict = Verdict::pass}};
  for (const report::Run& run : {incomplete, failed_later}) {
    EXPECT_THAT(as_metrics(run), HasSubstr(R"(verdict="pass"} 0)"));
    EXPECT_THAT(as_junit(run), Not(HasSubstr("verdict: pass")));
  }
}

TEST(Junit, CasesHaveNamesOfTheirOwnAndWhatWasNotCheckedIsSkipped) {
  Report report = twice_the_same_cable();
  report.not_checked = {{"routes", "not asked for"}};
  EXPECT_THAT(as_junit({.command = "audit", .exit_status = 1, .report = report}),
              AllOf(HasSubstr("name=\"link.bad at a port 2\""),
                    HasSubstr("name=\"link.bad at a port 2 (2)\""), HasSubstr("skipped=\"1\"")));
}

TEST(Exposition, WritesExactNumbersAndOnlyFamiliesWithSamples) {
  const std::string written = os::write_to_string([](os::Output& out) {
    Exposition metrics(out, {{"job", "j"}});
    metrics.family("empty", MetricType::gauge, "");
    metrics.family("a_total", MetricType::counter, "Back\\slash.");
    metrics.sample({{"node", "\"\\\n\xff"}}, {{"port", "1"}}, ~std::uint64_t{0});
    metrics.sample(-1);
    metrics.gauge("b", "B.", -INFINITY);
  });
  EXPECT_EQ(written, R"(# HELP a_total Back\\slash.
# TYPE a_total counter
a_total{job="j",node="\"\\\n\\xff",port="1"} 18446744073709551615
a_total{job="j"} -1
# HELP b B.
# TYPE b gauge
b{job="j"} -Inf
)");
}

TEST(Metrics, NoSeriesIsRepeatedAndPlacesAreBounded) {
  Report report = twice_the_same_cable();
  report.summary = {{"links", 1}, {"links", 2}, {"name", "text"}};
  const std::string written = as_metrics({.command = "c", .report = report});
  EXPECT_THAT(written, HasSubstr(R"(places{command="c",rule="link.bad",severity="warning"} 2)"));
  EXPECT_THAT(written, HasSubstr(R"(port="2",peer="b",peer_port="4"} 1)"));
  EXPECT_EQ(written.find("ibwarden_finding_info{"), written.rfind("ibwarden_finding_info{"));
  EXPECT_EQ(written.find("ibwarden_report_figure{"), written.rfind("ibwarden_report_figure{"));
  for (std::size_t line = 1; line <= 500; ++line) {
    report.findings[1].where.emplace_back(FilePlace{"f", line});
  }
  EXPECT_THAT(as_metrics({.report = report}),
              AllOf(HasSubstr("line=\"99\""), Not(HasSubstr("line=\"100\""))));
}

TEST(Metrics, GiveTheFiguresThatAreKnownInBaseUnits) {
  const Report report{
      .class_figures = {{.name = "gpu", .sl = 1, .measured_share = 0.5}},
      .test_figures = {
          {.test = "read-lat", .message_bytes = 2, .p99_latency = std::chrono::milliseconds(250)}}};
  EXPECT_THAT(as_metrics({.command = "c", .report = report}),
              AllOf(HasSubstr(R"(measured_share_ratio{command="c",class="gpu",sl="1"} 0.5)"),
                    HasSubstr(R"(p99_latency_seconds{command="c",test="read-lat",size="2"} 0.25)"),
                    Not(HasSubstr("expected_share")), Not(HasSubstr("bandwidth"))));
}

TEST(Timeline, IsInTextJsonAndMetrics) {
  const Report report{.timeline =
                          Timeline{"Failover",
                                   {{"master", FractionalSeconds(12.5), "b", true}, {"back"}},
                                   FractionalSeconds(10)}};
  EXPECT_THAT(os::write_to_string([&](os::Output& out) { write_text(out, report); }),
              HasSubstr("Failover (budget 10 s)\nafter     what\n"
                        "12.500 s  master: b (over the budget)\nnever     back\n"));
  const std::string json = os::write_to_string([&](os::Output& out) { write_json(out, report); });
  EXPECT_THAT(
      to_string(text::parse_json(json, {}).at("timeline")),
      HasSubstr(R"("seconds":12.5,"note":"b","late":true},{"name":"back","seconds":null})"));
  EXPECT_THAT(as_metrics({.report = report}),
              AllOf(HasSubstr("moment=\"master\"} 12.5"), Not(HasSubstr("\"back\""))));
}

}  // namespace
}  // namespace ibwarden::report
