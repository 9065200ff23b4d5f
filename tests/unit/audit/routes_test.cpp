#include "ibwarden/audit/routes.hpp"

#include <gmock/gmock.h>

#include "support/key_tables.hpp"
#include "support/routed.hpp"

namespace ibwarden::audit::routes_test {
namespace {

using namespace ibwarden::testing;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::UnorderedElementsAre;

Report checked(const Builder& fabric) {
  Report report;
  check_routes(fabric.snapshot, report);
  return report;
}

Finding the_finding(const Builder& fabric) {
  const Report report = checked(fabric);
  EXPECT_EQ(report.findings.size(), 1U);
  return report.findings.empty() ? Finding{} : report.findings.front();
}

auto skips(const char* what) { return Contains(Field(&NotChecked::what, HasSubstr(what))); }

TEST(Routes, AHealthyTreeHasNoFindingsWithAnyLmc) {
  for (const unsigned lmc : {0, 1, 3}) {
    Builder tree = fat_tree(8);
    assign_lids(tree, lmc);
    const Report report = checked(routed(tree));
    EXPECT_THAT(report.findings, IsEmpty());
    EXPECT_EQ(text::Json(report.summary).at("routes").at("delivered").as_unsigned(),
              32U * 31 << lmc);
    EXPECT_THAT(report.not_checked, ElementsAre(Field(&NotChecked::what, HasSubstr("adaptive"))));
  }
}

TEST(Routes, AMissingEntryNamesTheSwitchAndTheHost) {
  Builder tree = routed(fat_tree(8));
  entry(tree, "leaf002", "node00001 mlx5_0/1") = kNoRoute;
  const Finding found = the_finding(tree);
  EXPECT_EQ(found.rule, "route.unreachable");
  EXPECT_EQ(found.message,
            "4 routes to node00001 mlx5_0 are dropped: a switch has no entry for the LID");
  EXPECT_THAT(places_of(found), ElementsAre("leaf002", "node00001 mlx5_0/1"));
}

TEST(Routes, ABrokenOneIsAnErrorOnlyIfPartitionsLetItBeUsed) {
  Builder tree = routed(fat_tree(4));
  entry(tree, "leaf002", "node00001 mlx5_0/1") = kNoRoute;
  const auto put = [&](unsigned host, unsigned key) {
    give_keys(tree.snapshot, tree.ref(fmt::format("node0000{} mlx5_0/1", host)),
              keys({0x7fff, key}));
  };
  for (unsigned host = 1; host <= 8; ++host) put(host, host <= 2 ? 0x8010 : 0x8020);
  EXPECT_EQ(the_finding(tree).severity, Severity::warning);
  put(4, 0x8010);
  EXPECT_EQ(the_finding(tree).severity, Severity::error);
}

TEST(Routes, OneFurtherLidOfAPortIsEnough) {
  Builder tree = fat_tree(4);
  assign_lids(tree, 2);
  tree = routed(tree);
  (&entry(tree, "leaf002", "node00001 mlx5_0/1"))[3] = kNoRoute;
  EXPECT_THAT(the_finding(tree).message, HasSubstr("2 routes to node00001"));
}

TEST(Routes, StaleRoutesOverACutCableAreOneFinding) {
  Builder tree = routed(fat_tree(8));
  const Finding found = the_finding(tree.cut("leaf003/6"));
  EXPECT_THAT(found.message, HasSubstr("a port that is down"));
  const std::vector<std::string> places = places_of(found);
  ASSERT_EQ(places.size(), 10);  // the two ends, and a host of each leaf that is not reached
  EXPECT_THAT(std::span(places).first(2), UnorderedElementsAre("leaf003/6", "spine002/3"));
}

TEST(Routes, ALinkInInitCarriesNothing) {
  Builder tree = routed(fat_tree(4));
  tree.port("leaf001/3").state = PortState::init;
  EXPECT_THAT(the_finding(tree).message, HasSubstr("a link that is not active"));
}

TEST(Routes, ALidAboveTheSwitchsTopIsDroppedButOneAfterADumpsEndIsNotKnown) {
  Builder tree = routed(fat_tree(4));
  ForwardingTable& table = tree.snapshot.forwarding->at(tree.id("leaf001"));
  table.pop_back();
  tree.node("leaf001").switch_settings->highest_forwarded_lid = static_cast<Lid>(table.size() - 1);
  EXPECT_EQ(the_finding(tree).rule, "route.unreachable");
  EXPECT_EQ(the_finding(tree.as_dump()).rule, "scan.incomplete");
}

TEST(Routes, AnUnreadTableIsNeitherAMissingRouteNorAPass) {
  Builder tree = routed(fat_tree(8));
  tree.snapshot.forwarding->erase(tree.id("spine002"));
  EXPECT_EQ(the_finding(tree).rule, "scan.incomplete");
  EXPECT_THAT(places_of(the_finding(tree)), ElementsAre("spine002"));
  EXPECT_EQ(checked(tree).exit_status(), 3);
  EXPECT_THAT(checked(tree).not_checked, skips("credit loops"));
  tree.snapshot.forwarding.reset();
  EXPECT_EQ(checked(tree).exit_status(), 3);
}

TEST(Routes, ANeighbourThatDidNotAnswerIsNotADeadPort) {
  Builder tree = routed(fat_tree(4));
  tree.cut("leaf001/3").port("leaf001/3").state = PortState::active;
  tree.port("spine001/1").state = PortState::active;
  EXPECT_EQ(the_finding(tree).rule, "scan.incomplete");
}

TEST(Routes, PortsWithoutALidOfTheirOwnAreNotPassedOver) {
  Builder tree = routed(fat_tree(4));
  tree.port("node00003 mlx5_0/1").lid = tree.port("node00005 mlx5_0/1").lid;
  EXPECT_THAT(checked(tree).not_checked, skips("routes to 2 ports"));
  tree.port("node00003 mlx5_0/1").lid = Lid{};
  EXPECT_THAT(the_finding(tree).message, HasSubstr("1 port without a LID"));
  EXPECT_EQ(checked(tree.as_dump()).exit_status(), 3);
}

TEST(Routes, RoutesToSwitchesAreOnlyInformationAndThoseBetweenThemNothing) {
  Builder tree = routed(fat_tree(4));
  entry(tree, "spine001", "spine002/0") = kNoRoute;
  EXPECT_THAT(checked(tree).findings, IsEmpty());
  entry(tree, "leaf001", "spine002/0") = kNoRoute;
  EXPECT_EQ(the_finding(tree).rule, "route.switch-unreachable");
  EXPECT_EQ(checked(tree).exit_status(), 0);
}

TEST(Routes, AForwardingLoopIsPrintedAndIsNoCreditLoopBesides) {
  Builder tree = routed(fat_tree(4));
  entry(tree, "leaf002", "node00001 mlx5_0/1") = PortNumber{3};
  entry(tree, "spine001", "node00001 mlx5_0/1") = PortNumber{2};
  const Finding found = the_finding(tree);
  EXPECT_EQ(found.rule, "route.loop");
  EXPECT_THAT(found.message, HasSubstr("spine001/2 -> leaf002/3 -> spine001/2"));
}

TEST(Balance, ALeafThatUsesOneUplinkIsFound) {
  Builder tree = routed(fat_tree(8));
  for (unsigned host = 5; host <= 32; ++host) {
    entry(tree, "leaf001", fmt::format("node{:05} mlx5_0/1", host)) = PortNumber{6};
  }
  const Finding found = the_finding(tree);
  EXPECT_EQ(found.severity, Severity::warning);
  EXPECT_THAT(found.message, HasSubstr("4.0 times"));
  EXPECT_THAT(places_of(found), ElementsAre("leaf001/6", "spine002/1"));

  for (const char* slow : {"leaf001/5", "leaf001/7", "leaf001/8"}) tree.slow(slow, "1xSDR");
  EXPECT_THAT(checked(tree).findings, IsEmpty());
}

TEST(Balance, ALeafThatIsReachedByOneSpineIsFound) {
  Builder tree = routed(fat_tree(8));
  for (unsigned leaf = 2; leaf <= 8; ++leaf) {
    for (unsigned host = 1; host <= 4; ++host) {
      entry(tree, fmt::format("leaf{:03}", leaf), fmt::format("node{:05} mlx5_0/1", host)) =
          PortNumber{7};
    }
  }
  EXPECT_THAT(places_of(the_finding(tree)), ElementsAre("spine003/1", "leaf001/7"));
}

TEST(CreditLoops, ARingHasOneOnShortestPathsAndNoneOnATree) {
  const Finding found = the_finding(routed(ring(5)));
  EXPECT_EQ(found.rule, "route.credit-loop");
  EXPECT_THAT(found.message, HasSubstr("s1/1 -> s2/1 -> s3/1 -> s4/1 -> s5/1 -> s1/1"));
  EXPECT_THAT(checked(routed(ring(5))).not_checked, AllOf(skips("lanes"), skips("SL of each")));
  EXPECT_THAT(checked(routed_on_a_tree(ring(5))).findings, IsEmpty());
  EXPECT_THAT(lane_questions(routed_on_a_tree(ring(5)).snapshot).turns, IsEmpty());
}

TEST(CreditLoops, AggregationNodesMakeNone) {
  Builder fabric = ring(5);
  for (unsigned i = 1; i <= 5; ++i) fabric.node(fmt::format("h{}", i)).device_id = 0xcf09;
  EXPECT_THAT(checked(routed(fabric)).findings, IsEmpty());
}

// Each route crosses two cables between switches, and the second one from `input` 1 or 2.
void move_second_hops_to(Builder& fabric, VirtualLane lane, unsigned below_sl) {
  for (auto& [port, tables] : *fabric.snapshot.qos) {
    for (SlToVlReading& reading : tables.sl_to_vl) {
      if (reading.input != PortNumber{1} && reading.input != PortNumber{2}) continue;
      std::fill_n(reading.lanes.begin(), below_sl, lane);
    }
  }
}

TEST(CreditLoops, OnlyTheLanesThatCloseTheCycleAreNamed) {
  Builder fabric = routed(ring(5));
  set_qos(fabric, lanes_modulo(3));
  EXPECT_THAT(the_finding(fabric).message, HasSubstr("on VL0-2:"));
  set_qos(fabric, lanes_modulo(1));
  move_second_hops_to(fabric, VirtualLane{1}, 15);
  EXPECT_THAT(the_finding(fabric).message, HasSubstr("on VL0:"));
  move_second_hops_to(fabric, VirtualLane{1}, 16);
  EXPECT_THAT(checked(fabric).findings, IsEmpty());

  for (const char* port : {"s2/1", "s2/2"}) fabric.snapshot.qos->erase(fabric.ref(port));
  EXPECT_THAT(the_finding(fabric).message, HasSubstr("any lane"));
}

TEST(CreditLoops, TheAdministratorsLevelsBreakOneOnlyOnSeparateLanes) {
  Builder fabric = routed(ring(5));
  set_qos(fabric, lanes_modulo(2));
  auto& answers = fabric.snapshot.paths.emplace();
  for (const PathQuery& query : lane_questions(fabric.snapshot).paths) {
    answers.push_back({query, ServiceLevel{0}});
  }
  ASSERT_EQ(answers.size(), 10U);
  EXPECT_EQ(the_finding(fabric).severity, Severity::error);
  EXPECT_THAT(checked(fabric).not_checked, Not(skips("SL of each")));

  const auto give_h1 = [&](ServiceLevel sl) {
    for (PathAnswer& answer : answers) {
      if (answer.query.source == fabric.ref("h1/1")) answer.sl = sl;
    }
  };
  give_h1(ServiceLevel{2});
  EXPECT_EQ(the_finding(fabric).severity, Severity::error);
  give_h1(ServiceLevel{1});
  EXPECT_EQ(the_finding(fabric).severity, Severity::info);
  answers.erase(std::ranges::find(answers, ServiceLevel{1}, &PathAnswer::sl));
  EXPECT_EQ(checked(fabric).exit_status(), 1);
}

}  // namespace
}  // namespace ibwarden::audit::routes_test
