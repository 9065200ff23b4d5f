#include <gmock/gmock.h>

#include "ibwarden/audit/diff.hpp"
#include "ibwarden/audit/review.hpp"
#include "ibwarden/audit/routes.hpp"
#include "ibwarden/audit/trace.hpp"
#include "support/clos.hpp"
#include "support/fake_adaptive.hpp"
#include "support/key_tables.hpp"
#include "support/routed.hpp"

namespace ibwarden::audit::adaptive_test {
namespace {

using namespace ibwarden::testing;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

std::vector<std::string> said(const Report& report) {
  std::vector<std::string> lines;
  lines.reserve(report.findings.size());
  for (const Finding& each : report.findings) {
    lines.push_back(fmt::format("{} {}: {}", to_string(each.severity), each.rule, each.message));
  }
  return lines;
}

// gpu1-3 are on leaf1, and so on to gpu12. Ports 4 to 6 of a leaf go up. The tables send gpu4 by
// spine1, gpu5 by spine2 and gpu6 by spine3.
class Adaptive : public ::testing::Test {
 protected:
  Adaptive() {
    set_qos(site, lanes_modulo(2), {{VirtualLane{0}, 64}, {VirtualLane{1}, 64}});
    make_adaptive(site.snapshot);
  }

  Report audited() const { return audit(site.snapshot, {.routes = true}); }
  Report job(const std::string& hosts) const {
    return review(site.snapshot, {}, {.job = JobLists{hosts}});
  }
  Report traced(unsigned sl) const {
    const Resolver resolver(site.snapshot.fabric);
    const Route route =
        follow(site.snapshot, resolver.route_end("gpu1"), resolver.route_end("gpu4"));
    return trace(site.snapshot, route, static_cast<ServiceLevel>(sl));
  }
  void send_all_by_one_uplink() {
    for (unsigned host = 4; host <= 12; ++host) {
      entry(site, "leaf1", fmt::format("gpu{} mlx5_0/1", host)) = PortNumber{4};
    }
  }

  Builder site = clos({.leaves = 4, .spines = 3, .hosts = 3});
};

TEST_F(Adaptive, AHealthyTreeIsQuietAndSaysWhatWasAssumed) {
  for (const Report& report : {audited(), job("gpu[1-12]"), traced(1)}) {
    EXPECT_THAT(said(report), IsEmpty());
    EXPECT_THAT(report.not_checked, Contains(groups_are_assumed()));
  }
  EXPECT_THAT(audited().headlines,
              Contains("Adaptive routing is on for SL0-15, at 7 of 7 switches"));
  site = clos({.pods = 3, .leaves = 2, .spines = 2, .cores = 2, .hosts = 2});
  make_adaptive(site.snapshot);
  EXPECT_THAT(said(audited()), IsEmpty());
  EXPECT_THAT(said(job("gpu[1-12]")), IsEmpty());
  EXPECT_THAT(lane_questions(site.snapshot).turns, IsEmpty());
}

TEST_F(Adaptive, SwitchesThatDifferAreNamedHoweverManyAreOff) {
  site.snapshot.adaptive[site.id("leaf2")].levels = 0x00fe;
  site.snapshot.adaptive[site.id("spine1")].enabled = false;
  site.snapshot.adaptive.erase(site.id("spine2"));
  EXPECT_THAT(places_of(audited().findings.at(0)), ElementsAre("spine1", "leaf2"));
  EXPECT_THAT(said(audited()), ElementsAre("warning route.adaptive-mismatch: 2 switches differ "
                                           "from the 4 that route SL0-15 adaptively"));
  for (auto& [id, routing] : site.snapshot.adaptive) routing.enabled = id == site.id("leaf1");
  EXPECT_THAT(said(audited()),
              ElementsAre(HasSubstr("warning route.adaptive-mismatch: 5 switches")));
}

TEST_F(Adaptive, ASwitchThatIsNoLongerReadIsNotRepaired) {
  site.snapshot.adaptive[site.id("leaf2")] = {};
  const Snapshot before = site.snapshot;
  const auto fixed = [&] {
    return review(site.snapshot, {.baseline = &before}, {.compare = true}).fixed.value().size();
  };
  site.snapshot.adaptive.erase(site.id("leaf2"));
  EXPECT_EQ(fixed(), 0U);
  make_adaptive(site.snapshot, 0);
  EXPECT_EQ(fixed(), 0U);
  make_adaptive(site.snapshot);
  EXPECT_EQ(fixed(), 1U);
}

TEST_F(Adaptive, ADiffNamesTheSwitchesThatChanged) {
  const Snapshot before = site.snapshot;
  site.snapshot.adaptive[site.id("leaf2")] = {};
  site.snapshot.adaptive.erase(site.id("leaf3"));
  const Report report = diff_report(before, site.snapshot);
  EXPECT_THAT(said(report), ElementsAre("warning diff.qos-changed: the adaptive routing of 1 "
                                        "switch changed from SL0-15 to off"));
  EXPECT_THAT(places_of(report.findings.at(0)), ElementsAre("leaf2"));
  site.snapshot.adaptive.clear();
  EXPECT_THAT(diff_report(before, site.snapshot).not_checked,
              Contains(Field(&NotChecked::what, HasSubstr("adaptive routing"))));
}

TEST_F(Adaptive, ATraceFindsADroppedLevelOnAnotherWayOnlyIfThatLevelAdapts) {
  for (SlToVlReading& reading : site.snapshot.qos->at(site.ref("spine3/2")).sl_to_vl) {
    reading.lanes[1] = reading.lanes[2] = kManagementLane;
  }
  make_adaptive(site.snapshot, 0x0002);
  const Report report = traced(1);
  EXPECT_THAT(said(report), ElementsAre(HasSubstr("error qos.dropped: at hop 3 of a path that "
                                                  "adaptive routing may take, SL1 is dropped")));
  EXPECT_THAT(places_of(report.findings.at(0)), ElementsAre("spine3/2", "leaf2/6"));
  EXPECT_TRUE(text::Json(report.details).at("arrives").is_null());
  EXPECT_THAT(said(traced(2)), IsEmpty());
  EXPECT_THAT(traced(2).headlines, Contains("SL2 is not routed adaptively"));
  site.snapshot.adaptive.erase(site.id("leaf1"));
  EXPECT_THAT(traced(2).not_checked, Contains(Field(&NotChecked::what, "adaptive routing")));
}

TEST_F(Adaptive, ATraceJudgesTheCablesSharesPartitionsAndGapsOfOtherWays) {
  site.slow("leaf2/5", "1xEDR").slow("leaf3/5", "1xEDR");
  site.snapshot.qos->at(site.ref("leaf1/6")).low->front().weight = 192;
  for (const char* host : {"gpu1 mlx5_0/1", "gpu4 mlx5_0/1"}) {
    give_keys(site.snapshot, site.ref(host), keys({0x8010}));
  }
  site.port("spine2/1").settings->enforces_partitions = true;
  site.snapshot.partitions.value()[site.ref("spine2/1")] = keys({0xffff});
  const Report report = traced(1);
  EXPECT_THAT(said(report),
              ElementsAre(HasSubstr("partition.unreachable: adaptive routing may"),
                          HasSubstr("may take, SL1 falls from"), HasSubstr("link.degraded")));
  EXPECT_EQ(report.findings.at(2).where.size(), 2U);
  EXPECT_THAT(report.headlines, Contains(HasSubstr("4 other cables, the slowest at 1xEDR")));
  site.snapshot.forwarding->erase(site.id("spine3"));
  EXPECT_FALSE(traced(1).complete);
}

TEST_F(Adaptive, AnEntryThatOnlyAdaptingPacketsMeetIsAPossibleDrop) {
  entry(site, "spine3", "gpu4 mlx5_0/1") = kNoRoute;
  for (const Report& report : {audited(), job("gpu[1,4]"), traced(0)}) {
    EXPECT_THAT(said(report), ElementsAre(HasSubstr("warning route.possible-drop")));
    EXPECT_THAT(places_of(report.findings.at(0)), ElementsAre("spine3"));
  }
  EXPECT_EQ(job("gpu[1,4]").findings.at(0).bits_per_second_left, 100e9);
  EXPECT_THAT(said(job("gpu[1,5]")), IsEmpty());
  entry(site, "spine1", "gpu4 mlx5_0/1") = kNoRoute;
  for (const Report& report : {audited(), job("gpu[1,4]"), traced(0)}) {
    EXPECT_THAT(said(report), Contains(HasSubstr("error route.unreachable")));
  }
}

TEST_F(Adaptive, UnevenTablesAreAVerdictOnlyOnTrafficThatKeepsToThem) {
  send_all_by_one_uplink();
  EXPECT_THAT(said(audited()), IsEmpty());
  EXPECT_THAT(said(job("gpu[1-12]")), IsEmpty());
  site.snapshot.adaptive[site.id("leaf1")] = {};
  EXPECT_THAT(said(audited()), Contains(HasSubstr("warning route.unbalanced")));
  EXPECT_THAT(said(job("gpu[1-12]")), Contains(HasSubstr("job.overloaded")));
  make_adaptive(site.snapshot, 0xfffe);
  const auto on_sl0 = HasSubstr("on SL0, which the switches do not route adaptively");
  EXPECT_THAT(said(audited()), ElementsAre(on_sl0));
  EXPECT_THAT(said(job("gpu[1-12]")), ElementsAre(on_sl0));
}

// leaf1's three hosts ask for 3 * 100 * 9/11 Gb/s, and its uplinks carry 100 + 25 + 25.
TEST_F(Adaptive, AJobsTrafficIsSharedOutByTheRatesOfItsWays) {
  site.slow("leaf1/5", "1xEDR").slow("leaf1/6", "1xEDR");
  const Report report = job("gpu[1-12]");
  const Finding overloaded = findings_of(report, "job.overloaded").at(0);
  EXPECT_THAT(overloaded.message, HasSubstr("ask 3 links for up to 1.6 times"));
  const text::Json first = text::Json(report.details).at("bandwidth").as_array().at(0);
  EXPECT_NEAR(first.at("bits_per_second_left").as_double(), 150e9 / 3 + 100e9 * 2 / 11, 1e7);
}

TEST(AdaptiveCreditLoops, OneThatRestsOnTheAssumedGroupsIsOnlyPossible) {
  Builder site = routed_on_a_tree(ring(5));
  const auto checked = [&] {
    Report report;
    check_routes(site.snapshot, report);
    return said(report);
  };
  EXPECT_THAT(checked(), IsEmpty());
  make_adaptive(site.snapshot, 0x0002);
  const auto possible = AllOf(HasSubstr("warning route.possible-credit-loop"),
                              HasSubstr("possible on SL1, but not proved"));
  EXPECT_THAT(checked(), ElementsAre(possible));
  EXPECT_THAT(lane_questions(site.snapshot).turns, Contains(Turn{site.ref("s3/1"), PortNumber{2}}));
  set_qos(site, lanes_modulo(2));
  EXPECT_THAT(checked(), ElementsAre(possible));
  SlToVl without_sl1 = lanes_modulo(2);
  without_sl1[1] = kManagementLane;
  set_qos(site, without_sl1);
  EXPECT_THAT(checked(), Not(Contains(possible)));
}

}  // namespace
}  // namespace ibwarden::audit::adaptive_test
