#include <gmock/gmock.h>

#include "paper_rig.hpp"
#include "support/routed.hpp"

namespace ibwarden::fleet {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using ::testing::UnorderedElementsAre;
using enum PortOutcome::State;

TEST(Scan, PassesAHealthyFabricInItsPlannedRounds) {
  PaperScan scan;
  const Record record = scan.record();
  const Report report = judge(record);
  EXPECT_EQ(report.exit_status(), 0);
  EXPECT_EQ(count_in(report, pass), 36);
  EXPECT_EQ(scan.rig.rounds, record.setting.planned_rounds);
}

TEST(Scan, TellsAnAdapterFromItsCableAndFromALinkBetweenSwitches) {
  PaperScan scan;
  scan.slow_slot("gpu2", 0.55);
  scan.slow_cable("leaf2/1", 0.8);
  scan.slow_cable("leaf3/5", 0.7);
  const Report report = scan.report();
  EXPECT_THAT(accusations(report), UnorderedElementsAre("perf.slow-adapter: gpu2 mlx5_0/1",
                                                        "perf.slow-link: gpu5 mlx5_0/1, leaf2/1",
                                                        "perf.slow-link: leaf3/5, spine1/3"));
  EXPECT_THAT(report.findings[0].message,
              AllOf(HasSubstr("54% of the link's 100 Gb/s, while comparable ports reach 98."),
                    HasSubstr("PCIe 3.0 x8")));
  EXPECT_EQ(report.exit_status(), 1);
}

TEST(Scan, NamesALinkThatIsSlowInOneDirectionOrCarriesNothing) {
  for (const double part : {0.8, 0.0}) {
    PaperScan scan;
    scan.rig.slow_ports[scan.built.ref("spine2/1")] = part;
    EXPECT_THAT(accusations(scan.report()), ElementsAre("perf.slow-link: leaf1/6, spine2/1"))
        << part;
  }
}

TEST(Scan, SaysSoWhenTwoLinksCannotBeToldApart) {
  PaperScan scan(testing::clos({.leaves = 2, .spines = 1}));
  scan.slow_cable("leaf1/4", 0.5);
  const Report report = scan.report();
  EXPECT_THAT(accusations(report),
              ElementsAre("perf.slow-link: leaf1/4, leaf2/4, spine1/1, spine1/2"));
  EXPECT_THAT(report.findings[0].message, HasSubstr("cannot be told apart"));
  EXPECT_EQ(count_in(report, fail), 0);
  EXPECT_EQ(count_in(report, inconclusive), 4);
}

TEST(Scan, DoesNotFailALoneHostsCableWhenAllItsUplinksAreSlow) {
  PaperScan scan;
  scan.site = site_in(scan.built.snapshot, "gpu[1-9]", Traffic::simulated);
  scan.slow_cable("leaf3/5", 0.5);
  scan.slow_cable("leaf3/6", 0.5);
  const Report report = scan.report();
  EXPECT_THAT(accusations(report), ElementsAre(AllOf(HasSubstr("leaf3/5"), HasSubstr("leaf3/6"))));
  EXPECT_EQ(count_in(report, fail), 0);
}

TEST(Scan, NamesBothASlowAdapterAndItsSlowerCable) {
  PaperScan scan;
  scan.slow_slot("gpu5", 0.5);
  scan.slow_cable("leaf2/1", 0.25);
  EXPECT_THAT(accusations(scan.report()), ElementsAre("perf.slow-adapter: gpu5 mlx5_0/1",
                                                      "perf.slow-link: gpu5 mlx5_0/1, leaf2/1"));
}

TEST(Scan, MeasuresHostsThatAreCabledToEachOther) {
  testing::Builder built;
  built.add_adapter("a mlx5_0").add_adapter("b mlx5_0").cable("a mlx5_0/1", "b mlx5_0/1");
  PaperScan scan(built);
  EXPECT_EQ(count_in(scan.report(), pass), 2);
  scan.slow_slot("b", 0.5);
  EXPECT_THAT(accusations(scan.report()), ElementsAre("perf.slow-adapter: b mlx5_0/1"));
}

TEST(Scan, DoesNotBlameTheSlotWhereGoodAdaptersAreAsSlowInLoopback) {
  PaperScan scan;
  scan.rig.loopback_part = 0.5;
  scan.slow_cable("leaf2/1", 0.6);
  const Report report = scan.report();
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_THAT(report.findings[0].message,
              HasSubstr("the adapter and its cable cannot be told apart"));
}

TEST(Scan, JudgesAFleetThatIsSlowAllAlikeByTheLineRateAndStillFindsWorse) {
  PaperScan scan;
  for (unsigned host = 1; host <= 12; ++host) scan.slow_slot(fmt::format("gpu{}", host), 0.7);
  scan.slow_cable("leaf3/5", 0.3);
  const Report report = scan.report();
  ASSERT_EQ(report.findings.size(), 2);
  EXPECT_THAT(report.findings[0].message,
              AllOf(StartsWith("12 adapters"), HasSubstr("no comparable port reaches")));
  EXPECT_EQ(accusations(report)[1], "perf.slow-link: leaf3/5, spine1/3");
  EXPECT_EQ(count_in(report, pass), 0);
}

TEST(Scan, NamesALinkThatTrainedLowThoughItCarriesAllOfThat) {
  testing::Builder built = testing::clos({.leaves = 3, .hosts = 4});
  built.slow("leaf2/3", "1xEDR");
  EXPECT_THAT(accusations(PaperScan(built).report()),
              ElementsAre("perf.slow-link: gpu7 mlx5_0/1, leaf2/3"));
}

TEST(Scan, NamesLostLanesThoughEveryLinkHasLostThem) {
  testing::Builder built;
  built.add_adapter("a mlx5_0").add_adapter("b mlx5_0").cable("a mlx5_0/1", "b mlx5_0/1");
  built.slow("a mlx5_0/1", "1xEDR");
  EXPECT_THAT(accusations(PaperScan(built).report()), ElementsAre(StartsWith("perf.slow-link")));
}

TEST(Scan, DoesNotPassIfNoChangedPortCouldBeMeasured) {
  PaperScan scan;
  testing::Builder earlier = scan.built;
  earlier.slow("leaf1/5", "1xEDR");
  scan.order.earlier = &earlier.snapshot;
  scan.order.routing = Routing::adaptive;
  EXPECT_THAT(accusations(scan.report()), ElementsAre("perf.not-measured: leaf1/5, spine1/1"));
}

TEST(Scan, SaysThatItAskedForLessThanTheLinksRate) {
  PaperScan scan;
  scan.order.experiment.link_rate = 10e9;
  EXPECT_EQ(scan.record().ending.not_checked.at(0).what, "rates above 10 Gb/s");
}

TEST(Scan, DoesNotPassWhatWasSlowOnceAndThenFast) {
  PaperScan scan;
  scan.slow_slot("gpu2", 0.5);
  scan.rig.on_round_end = [&] {
    if (scan.rig.rounds == 3) scan.rig.slow_slots.clear();
  };
  const Report report = scan.report();
  EXPECT_THAT(accusations(report), ElementsAre(StartsWith("perf.unsteady")));
  EXPECT_EQ(report.exit_status(), 3);
}

TEST(Scan, DoesNotAccuseAnAdapterWhoseHostWasShortOfCpu) {
  PaperScan scan;
  scan.rig.host_short_of_cpu = "gpu2";
  const Report report = scan.report();
  EXPECT_THAT(accusations(report), ElementsAre("perf.not-measured: gpu2 mlx5_0/1"));
  EXPECT_THAT(report.findings[0].message, HasSubstr("short of CPU"));
  EXPECT_EQ(report.verdict, Verdict::inconclusive);
}

TEST(Scan, AHostThatIsDownOrDiesCostsOnlyItsOwnPorts) {
  for (const unsigned round : {0U, 1U}) {
    PaperScan scan;
    scan.rig.dead_host = "gpu3";
    scan.rig.dies_in_round = round;
    const Report report = scan.report();
    EXPECT_THAT(accusations(report), ElementsAre("perf.absent-host: gpu3"));
    EXPECT_EQ(count_in(report, pass), 34);
    EXPECT_EQ(report.exit_status(), 3);
  }
}

TEST(Scan, LeavesOutAnAdapterWhoseLidIsNotTheSnapshots) {
  PaperScan scan;
  scan.rig.parties[0].port.lid = Lid{999};
  const Report report = scan.report();
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_THAT(report.findings[0].message, HasSubstr("has LID 999"));
  EXPECT_EQ(count_in(report, pass), 34);
}

TEST(Scan, CreditsALinkBetweenSwitchesOnlyIfItsCounterSawTheFlow) {
  for (const bool strays : {false, true}) {
    PaperScan scan;
    scan.order.routing = Routing::to_be_confirmed;
    scan.rig.strays = strays;
    const Report report = scan.report();
    EXPECT_EQ(count_in(report, pass), strays ? 24 : 36);
    EXPECT_EQ(count_in(report, unprovable), strays ? 12 : 0);
    EXPECT_EQ(report.exit_status(), strays ? 3 : 0);
  }
}

TEST(Scan, ToldOfAdaptiveRoutesItMeasuresTheAdaptersAlone) {
  PaperScan scan;
  scan.order.routing = Routing::adaptive;
  const Report report = scan.report();
  EXPECT_EQ(count_in(report, pass), 24);
  EXPECT_THAT(report.findings, IsEmpty());
  EXPECT_EQ(report.not_checked.at(0).what, "12 ports between switches");
}

TEST(Scan, RunsNoMoreAtOnceThanItIsTold) {
  PaperScan scan;
  scan.order.most_at_once = 2;
  for (const char* host : {"gpu1", "gpu5", "gpu9"}) scan.slow_slot(host, 0.5);
  EXPECT_EQ(scan.report().findings.size(), 3);
  EXPECT_EQ(scan.rig.most_jobs, 2);
}

TEST(Scan, IsIncompleteWhereARouteIsBroken) {
  testing::Builder built = testing::clos({.leaves = 3, .hosts = 4});
  testing::entry(built, "leaf1", "gpu5 mlx5_0/1") = kNoRoute;
  EXPECT_EQ(PaperScan(built).report().exit_status(), 3);
}

TEST(Scan, RefusesHostsOnSeveralSwitchesWithoutRoutes) {
  PaperScan scan;
  scan.built.snapshot.forwarding.reset();
  EXPECT_THAT(testing::error_of([&] { scan.record(); }), HasSubstr("no routes"));
}

TEST(Idleness, OtherTrafficAtAnAdapterIsRefusedAndAnUnreadCounterIsTold) {
  PaperScan scan;
  Campaign campaign(scan.site, scan.order);
  scan.rig.traffic_of_the_last = 5e9;
  EXPECT_THAT(testing::error_of([&] { campaign.require_idle_adapters(scan.rig); }),
              HasSubstr("gpu12 mlx5_0 port 1 (5 Gb/s)"));
  scan.rig.traffic_of_the_last.reset();
  campaign.require_idle_adapters(scan.rig);
  EXPECT_EQ(std::move(campaign).run(&scan.rig, {}).ending.not_checked.at(0).what,
            "other traffic before the run, at 1 adapter");
}

TEST(Idleness, OtherTrafficBetweenSwitchesIsRefused) {
  const PaperScan scan;
  std::uint64_t sent = 0;
  const auto read_sent = [&](const std::vector<PortRef>& ports) {
    std::vector<std::optional<std::uint64_t>> bytes;
    bytes.reserve(ports.size());
    sent += 1'000'000'000'000;
    for (const PortRef port : ports)
      bytes.emplace_back(port == scan.built.ref("spine2/3") ? sent : 7);
    return bytes;
  };
  EXPECT_THAT(
      testing::error_of([&] { Campaign(scan.site, scan.order).require_idle_links(read_sent); }),
      AllOf(HasSubstr("at spine2 port 3 ("), HasSubstr("--even-if-busy")));
}

}  // namespace
}  // namespace ibwarden::fleet
