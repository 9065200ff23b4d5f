#include <gmock/gmock.h>

#include <set>

#include "ibwarden/audit/review.hpp"
#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/fabric/route.hpp"
#include "ibwarden/fabric/select.hpp"
#include "support/clos.hpp"
#include "support/routed.hpp"
#include "two_readings.hpp"

namespace ibwarden::audit {
namespace {

using testing::Builder;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using testing::findings_of;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::places_of;

// gpu1 and gpu2 are on leaf1, and so on to gpu8. Ports 3 and 4 of a leaf go up.
Builder four_leaves() { return testing::clos({.leaves = 4, .spines = 2, .hosts = 2}); }
// gpu1 and gpu2 are on leaf1 and leaf2, and so on to gpu6.
Builder two_rails() { return testing::clos({.leaves = 6, .spines = 2, .hosts = 2, .rails = 2}); }

Report job_on(const Builder& fabric, const std::string& hosts, std::optional<std::string> to = {}) {
  return review(fabric.snapshot, {}, {.job = JobLists{hosts, std::move(to)}});
}

Finding the_finding(const Report& report, std::string_view rule) {
  const std::vector<Finding> found = findings_of(report, rule);
  EXPECT_EQ(found.size(), 1U) << rule;
  return found.empty() ? Finding{} : found.front();
}

// The first and fourth cell of each row, and its hosts.
std::vector<std::string> bandwidths_in(const Report& report) {
  std::vector<std::string> rows;
  for (const auto& row : report.tables.at(0).rows) {
    rows.push_back(fmt::format("{}: {} by {}", row.at(4), row.at(0), row.at(3)));
  }
  return rows;
}

// A neighbour that has a link and does not answer.
void hide_beyond(Builder& fabric, std::string_view port) {
  fabric.cut(port).port(port).state = PortState::active;
  fabric.snapshot.gaps.push_back({"the node beyond the port", "no reply", fabric.ref(port)});
}

TEST(Job, ASlowAdapterHurtsItsHostAndNoOtherJob) {
  Builder fabric = four_leaves();
  fabric.slow("leaf1/2", "1xEDR").slow("leaf4/1", "1xEDR");
  const Report report = job_on(fabric, "gpu[1-3]");
  const Finding slow = the_finding(report, "link.degraded");
  EXPECT_THAT(places_of(slow), ElementsAre("leaf1/2", "gpu2 mlx5_0/1"));
  EXPECT_EQ(slow.hurts, "gpu2");
  EXPECT_EQ(slow.bits_per_second_left, 25e9);
  EXPECT_THAT(bandwidths_in(report), ElementsAre("gpu2: 25 Gb/s by its adapters",
                                                 "gpu[1,3]: 62.5 Gb/s by its peers' adapters"));
  EXPECT_EQ(job_on(fabric, "gpu[3-6]").exit_status(), 0);
  EXPECT_EQ(the_finding(job_on(fabric, "gpu[3-4]", "gpu7"), "link.degraded").hurts, "gpu[3-4,7]");
}

TEST(Job, NoDescriptionHidesAHostsAdaptersOrGetsIntoAHostList) {
  for (const char* name : {"gpu1", "all", "gpu[1-2]", "all mlx5_0"}) {
    Builder fabric = two_rails();
    fabric.slow("gpu1 mlx5_1/1", "1xEDR").node("gpu1 mlx5_0").description = name;
    for (const char* list : {"gpu1,gpu3", "all", "gpu[1-2]"}) {
      EXPECT_EQ(findings_of(job_on(fabric, list), "link.degraded").size(), 1U) << name << list;
    }
  }
  Builder fabric = four_leaves();
  const Guid guid = fabric.node("gpu2 mlx5_0").guid;
  fabric.slow("gpu1 mlx5_0/1", "1xEDR").slow("gpu2 mlx5_0/1", "1xEDR");
  fabric.node("gpu1 mlx5_0").description = "gpu1.site mlx5_0";
  fabric.node("gpu2 mlx5_0").description = "ALL,gpu8 mlx5_0";
  EXPECT_EQ(the_finding(job_on(fabric, "all"), "link.degraded").hurts,
            fmt::format("{},gpu1", guid));
  EXPECT_THAT(testing::error_of([&] { job_on(fabric, "gpu[1-"); }),
              HasSubstr("is not a host's name"));
}

TEST(Job, OneNamedAdapterIsNotBlamedForAnotherThatIsMissing) {
  Builder fabric = two_rails();
  fabric.cut("gpu1 mlx5_1/1");
  EXPECT_THAT(findings_of(job_on(fabric, "gpu1:mlx5_0", "gpu2"), "topology.missing-adapter"),
              IsEmpty());
}

TEST(Job, ALinkConcernsItExactlyIfARouteCrossesItInEitherDirection) {
  const Builder sound =
      testing::clos({.pods = 2, .leaves = 2, .spines = 2, .cores = 2, .hosts = 2, .rails = 2});
  const Fabric& fabric = sound.snapshot.fabric;
  const Resolver resolver(fabric);
  for (const auto& [hosts, to] :
       std::vector<std::pair<std::string, std::string>>{{"gpu1", "gpu2"},
                                                        {"gpu1:mlx5_0", "gpu4:mlx5_1"},
                                                        {"gpu[1-2]", "gpu3"},
                                                        {"gpu[2-3]", ""}}) {
    std::set<PortRef> crossed;
    for (const PortRef a : resolver.host_ports(hosts).ports) {
      for (const PortRef b : resolver.host_ports(to.empty() ? hosts : to).ports) {
        if (have_one_host(fabric.node(a.node), fabric.node(b.node))) continue;
        for (const auto& [from, towards] : {std::pair(a, b), std::pair(b, a)}) {
          const Route route = follow(sound.snapshot, {from}, {towards, fabric.lid(towards)});
          for (const PortRef output : route.outputs()) crossed.insert(output);
        }
      }
    }
    for (const Link& link : fabric.links()) {
      Builder faulty = sound;
      for (const PortRef end : {link.a, link.b})
        faulty.snapshot.fabric.port(end).rate.width = Width::x1;
      const Report report = job_on(faulty, hosts, to.empty() ? std::nullopt : std::optional(to));
      EXPECT_EQ(!findings_of(report, "link.degraded").empty(),
                crossed.contains(link.a) || crossed.contains(link.b))
          << hosts << " to " << to << " at " << port_name(fabric, link.a);
    }
  }
}

TEST(Job, ErrorsAndCongestionOnAnUplinkHurtTheHostsBelowIt) {
  TwoReadings read(four_leaves());
  read.count("leaf1/3", Counter::symbol_errors, 0, 500)
      .count("leaf4/3", Counter::symbol_errors, 0, 500);
  read.count("leaf2/4", Counter::transmit_wait, 0, 4'000'000'000);
  const Report report =
      review(read.now.snapshot, {.baseline = &read.before.snapshot}, {.job = JobLists{"gpu[1-4]"}});
  EXPECT_EQ(the_finding(report, "link.errors").hurts, "gpu[1-2]");
  EXPECT_THAT(the_finding(report, "link.errors").message, HasSubstr("1 of 2 places"));
  EXPECT_EQ(the_finding(report, "link.congested").hurts, "gpu[3-4]");
}

TEST(Job, APlacementAcrossThinUplinksOverloadsThem) {
  const Builder thin = testing::clos({.leaves = 2, .spines = 1, .hosts = 4});
  EXPECT_EQ(job_on(thin, "gpu[1-4]").exit_status(), 0);
  EXPECT_EQ(job_on(thin, "gpu1,gpu5").exit_status(), 0);
  const Report across = job_on(thin, "gpu[1-4]", "gpu[5-8]");
  EXPECT_THAT(the_finding(across, "job.overloaded").message,
              HasSubstr("2 links for up to 4.0 times"));
  EXPECT_THAT(bandwidths_in(across), ElementsAre("gpu[1-8]: 25 Gb/s by links between switches"));
  // Three sevenths stay on the leaf, and the rest gets a quarter of the uplink.
  EXPECT_THAT(bandwidths_in(job_on(thin, "all")), ElementsAre(HasSubstr("67.9 Gb/s")));
}

TEST(Job, ManyHostsToOneServerAreLimitedByItAndOverloadNothing) {
  const Report report = job_on(four_leaves(), "gpu[1-4]", "gpu8");
  EXPECT_EQ(report.exit_status(), 0);
  EXPECT_THAT(bandwidths_in(report), ElementsAre("gpu[1-4]: 25 Gb/s by its peers' adapters",
                                                 "gpu8: 100 Gb/s by its adapters"));
}

TEST(Job, AMissingUplinkCountsOnlyIfItCostsBandwidth) {
  Builder tight = four_leaves();
  tight = testing::routed(tight.cut("leaf1/3"));
  EXPECT_EQ(the_finding(job_on(tight, "gpu1,gpu3"), "topology.uneven-uplinks").hurts, "gpu1");
  EXPECT_EQ(job_on(tight, "gpu1,gpu3").exit_status(), 1);
  EXPECT_EQ(job_on(tight, "gpu[1-2]").exit_status(), 0);
  EXPECT_EQ(job_on(tight, "gpu3,gpu5").exit_status(), 0);
  Builder roomy = testing::clos({.leaves = 4, .spines = 3, .hosts = 2});
  const Report spare = job_on(testing::routed(roomy.cut("leaf1/3")), "gpu1,gpu3");
  EXPECT_EQ(the_finding(spare, "topology.uneven-uplinks").severity, Severity::info);
}

TEST(Job, UplinksThatAllLeavesLackShowAtTheSpines) {
  Builder fabric = testing::clos({.leaves = 4, .spines = 3, .hosts = 3});
  fabric = testing::routed(fabric.cut("leaf1/4").cut("leaf2/4").cut("leaf3/4").cut("leaf4/5"));
  ASSERT_THAT(places_of(the_finding(audit(fabric.snapshot), "topology.uneven-uplinks")),
              Contains(::testing::StartsWith("spine")));
  const Report report = job_on(fabric, "gpu1,gpu4");
  EXPECT_EQ(places_of(the_finding(report, "topology.uneven-uplinks")),
            places_of(the_finding(audit(fabric.snapshot), "topology.uneven-uplinks")));
  EXPECT_EQ(job_on(fabric, "gpu[1-3]").exit_status(), 0);
}

TEST(Job, AMissingAdapterCountsUnlessTheListNamesAnother) {
  Builder fabric = two_rails();
  fabric.cut("leaf2/1");
  const Finding lacking = the_finding(job_on(fabric, "gpu[1-2]"), "topology.missing-adapter");
  EXPECT_EQ(lacking.hurts, "gpu1");
  EXPECT_EQ(lacking.bits_per_second_left, 100e9);
  EXPECT_EQ(job_on(fabric, "gpu[2-3]").exit_status(), 0);
  Builder three = testing::clos({.leaves = 6, .spines = 2, .hosts = 2, .rails = 3});
  EXPECT_EQ(job_on(three.cut("leaf3/1"), "gpu[1-2]:mlx5_0").exit_status(), 0);
}

TEST(Job, AnAdapterThatMayHaveLostItsNameIsNoPass) {
  Builder fabric = two_rails();
  fabric.node("gpu1 mlx5_1").description = "MT4129 ConnectX7 Mellanox Technologies";
  ASSERT_EQ(the_finding(audit(fabric.snapshot), "topology.missing-adapter").severity,
            Severity::info);
  EXPECT_EQ(job_on(fabric, "gpu[1-2]").exit_status(), 1);
}

TEST(Job, ARailThatAllHostsLostShowsAgainstABaseline) {
  const Builder before = testing::clos({.leaves = 2, .spines = 2, .hosts = 2, .rails = 2});
  const Builder now = testing::clos({.leaves = 1, .spines = 2, .hosts = 2});
  const Report report =
      review(now.snapshot, {.baseline = &before.snapshot}, {.job = JobLists{"gpu[1-2]"}});
  EXPECT_EQ(the_finding(report, "topology.missing-adapter").hurts, "gpu[1-2]");
}

TEST(Job, AHostThatIsNotThereIsAFindingEvenIfNoneIs) {
  EXPECT_EQ(the_finding(job_on(four_leaves(), "gpu[7-9]", "oss1"), "job.missing-host").hurts,
            "gpu9,oss1");
  EXPECT_EQ(job_on(four_leaves(), "gone[1-2]").exit_status(), 1);
  EXPECT_THROW(job_on(four_leaves(), "leaf1"), Error);
  EXPECT_THROW(job_on(four_leaves(), "gpu[9-1]"), Error);
  EXPECT_THROW(job_on(four_leaves(), ""), Error);
}

TEST(Job, ABrokenRouteIsFoundOnTheWayBackToo) {
  Builder fabric = four_leaves();
  testing::entry(fabric, "leaf2", "gpu1 mlx5_0/1") = kNoRoute;
  const Finding broken = the_finding(job_on(fabric, "gpu1", "gpu3"), "route.unreachable");
  EXPECT_EQ(broken.hurts, "gpu[1,3]");
  EXPECT_EQ(broken.bits_per_second_left, 0);
  const Review others{.job = JobLists{"gpu[2-8]"}};
  EXPECT_EQ(review(fabric.snapshot, {.routes = true}, others).exit_status(), 0);
  for (const char* spine : {"spine1", "spine2"})
    testing::entry(fabric, spine, "gpu5 mlx5_0/1") = PortNumber{1};
  EXPECT_EQ(the_finding(job_on(fabric, "gpu1", "gpu5"), "route.loop").hurts, "gpu[1,5]");
}

TEST(Job, WithoutTablesEveryShortestWayIsJudgedAndTheReportSaysSo) {
  for (const char* uplink : {"leaf1/3", "leaf1/4"}) {
    Builder fabric = four_leaves();
    fabric.snapshot.forwarding.reset();
    const Report report = job_on(fabric.slow(uplink, "1xEDR"), "gpu1,gpu3");
    EXPECT_EQ(the_finding(report, "link.degraded").hurts, "gpu1");
    // Half goes each way, and one of them carries 25 Gb/s.
    EXPECT_EQ(the_finding(report, "link.degraded").bits_per_second_left, 75e9);
    EXPECT_THAT(report.not_checked, Contains(Field(&NotChecked::why, HasSubstr("shortest path"))));
    EXPECT_EQ(job_on(fabric, "gpu[3-8]").exit_status(), 0);
    EXPECT_EQ(
        the_finding(job_on(fabric.cut("leaf1/3").cut("leaf1/4"), "gpu1,gpu3"), "route.unreachable")
            .hurts,
        "gpu[1,3]");
  }
}

TEST(Job, AGapMakesItIncompleteOnlyIfItMayConcernTheHosts) {
  Builder counters = four_leaves();
  counters.snapshot.gaps.push_back({"the counters", "no reply", counters.ref("leaf1/1")});
  EXPECT_EQ(job_on(counters, "gpu[1-2]").exit_status(), 3);
  EXPECT_EQ(job_on(counters, "gpu[2-8]").exit_status(), 0);
  counters.snapshot.gaps.push_back({"the counters", "no reply"});
  EXPECT_EQ(job_on(counters, "gpu[2-8]").exit_status(), 3);

  Builder table = four_leaves();
  table.snapshot.forwarding->erase(table.id("leaf2"));
  EXPECT_EQ(job_on(table, "gpu1,gpu3").exit_status(), 3);
  EXPECT_THAT(bandwidths_in(job_on(table, "gpu1,gpu3")), ElementsAre("gpu[1,3]: - by not known"));
  EXPECT_EQ(job_on(table, "gpu1,gpu5").exit_status(), 0);
}

TEST(Job, ASilentNodeMayBeAnAdapterOfAHostThatHasTooFew) {
  Builder fabric = two_rails();
  hide_beyond(fabric, "leaf2/1");
  EXPECT_EQ(job_on(fabric, "gpu1,gpu3").exit_status(), 3);
  EXPECT_EQ(job_on(fabric, "gpu[2-6]").exit_status(), 0);
  fabric.node("gpu1 mlx5_0").description = "unique mlx5_0";
  EXPECT_EQ(job_on(fabric, "unique,gpu3").exit_status(), 3);
}

TEST(Job, NoManagerHurtsAllAndNoStandbyNone) {
  Builder fabric = four_leaves();
  fabric.snapshot.managers = {{{fabric.ref("gpu1 mlx5_0/1"), Guid{1}, ManagerState::master}}};
  ASSERT_EQ(audit(fabric.snapshot).exit_status(), 1);
  EXPECT_THAT(job_on(fabric, "gpu[1-2]").findings, IsEmpty());
  fabric.snapshot.managers->clear();
  EXPECT_EQ(the_finding(job_on(fabric, "gpu[1-2]"), "sm.none").hurts, "gpu[1-2]");
}

}  // namespace
}  // namespace ibwarden::audit
