#include "ibwarden/audit/activity.hpp"
#include "ibwarden/fabric/order.hpp"
#include "two_readings.hpp"

namespace ibwarden::audit {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using testing::fat_tree;
using ::testing::Field;
using testing::findings_of;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::places_of;

constexpr const char* kFirstHostPort = "node00001 mlx5_0/1";

TEST(Activity, PortsAreMatchedByGuidAndNumberWhateverTheirLidsAndOrder) {
  TwoReadings tree(fat_tree(4));
  tree.count("leaf002/3", Counter::symbol_errors, 5, 25);
  std::swap(tree.now.port("leaf001/0").lid, tree.now.port("leaf002/0").lid);
  tree.now.snapshot = in_order(tree.now.snapshot);
  const Activity activity(tree.before.snapshot, tree.now.snapshot);
  ASSERT_NE(tree.now.id("leaf002"), tree.before.id("leaf002"));
  const PortActivity port = activity.at(tree.now.ref("leaf002/3")).value();
  EXPECT_EQ(port.per_second(Counter::symbol_errors), 2);
  EXPECT_EQ(port.bits_per_second(Counter::transmit_data), 3.2e9);
  EXPECT_EQ(port.change(Counter::fec_corrected_blocks), std::nullopt);
}

TEST(Activity, ResetsSaturationAndSharedGuidsGiveNoRate) {
  TwoReadings tree(fat_tree(4));
  tree.count("leaf002/3", Counter::symbol_errors, 50, 7);
  tree.count("leaf002/3", Counter::receive_errors, 65'000, 65'535);
  tree.now.node("leaf004").guid = tree.now.node("leaf003").guid;
  const Activity activity(tree.before.snapshot, tree.now.snapshot);
  const PortActivity port = activity.at(tree.now.ref("leaf002/3")).value();
  EXPECT_EQ(port.change(Counter::symbol_errors), (CounterChange{7, true, false}));
  EXPECT_EQ(port.change(Counter::receive_errors), (CounterChange{535, false, true}));
  EXPECT_FALSE(port.per_second(Counter::symbol_errors) || port.per_second(Counter::receive_errors));
  EXPECT_FALSE(activity.at(tree.now.ref("leaf003/1")) || activity.at(tree.now.ref("leaf004/1")));
  EXPECT_THAT(testing::error_of([&] { Activity(tree.now.snapshot, tree.before.snapshot); }),
              HasSubstr("is not older"));
}

TEST(ErrorRates, OldErrorsAreForgivenAndNewOnesGiveABitErrorRate) {
  TwoReadings tree(fat_tree(4));
  tree.count("leaf001/3", Counter::symbol_errors, 60'000, 60'000);
  tree.count("leaf002/3", Counter::symbol_errors, 0, 2);
  EXPECT_THAT(tree.warnings(), IsEmpty());
  tree.count("spine001/3", Counter::symbol_errors, 100, 600);
  EXPECT_EQ(tree.only("link.errors").message,
            "a link has counted cable errors in 10 s: SymbolErrorCounter +500, "
            "bit error rate 5.0e-10");
  set_threshold(tree.thresholds, " BER = 1e-9");
  EXPECT_THAT(tree.warnings(), IsEmpty());
}

TEST(ErrorRates, ATrickleIsWithinTheLimitOnEdrButNotOnHdr) {
  for (const bool hdr : {false, true}) {
    auto fabric = fat_tree(2);
    for (const char* end : {"leaf001/2", "leaf002/2"}) fabric.limit(end, hdr ? "4xHDR" : "4xEDR");
    TwoReadings tree(fabric);
    tree.now.snapshot.origin.counters_at_ms += 3'600'000;
    tree.count("leaf001/2", Counter::symbol_errors, 0, 50);
    EXPECT_EQ(tree.warnings().size(), hdr ? 1U : 0U);
  }
}

TEST(ErrorRates, DamageIsBlamedOnTheCableWhereItBegan) {
  TwoReadings tree(fat_tree(4));
  tree.count("leaf001/1", Counter::receive_errors, 0, 80);
  tree.count(kFirstHostPort, Counter::symbol_errors, 0, 9);
  tree.count("spine001/1", Counter::remote_physical_errors, 0, 80);
  tree.count("leaf003/3", Counter::remote_physical_errors, 0, 80);
  tree.count("leaf004/4", Counter::remote_physical_errors, 0, 5);
  EXPECT_THAT(places_of(tree.only("link.errors")), ElementsAre("leaf001/1", kFirstHostPort));
  EXPECT_THAT(tree.note("link.errors"),
              HasSubstr("seen at 2 later ports; at the far end, SymbolErrorCounter +9"));
  EXPECT_THAT(places_of(tree.only("link.counters")), ElementsAre("leaf004/4", "spine002/4"));
}

TEST(ErrorRates, ANewCableIsNotBlamedForTheOldOnesSymbolErrors) {
  TwoReadings tree(fat_tree(4));
  tree.before.cut("leaf001/1").cut("leaf001/2");
  tree.before.cable("leaf001/1", "node00002 mlx5_0/1").cable("leaf001/2", kFirstHostPort);
  tree.count("leaf001/1", Counter::symbol_errors, 0, 900);
  EXPECT_THAT(tree.warnings(), IsEmpty());
  EXPECT_THAT(tree.note("link.counters"), HasSubstr("being recabled"));
}

TEST(ErrorRates, FecShowsAFailingCableBeforeSymbolErrorsDo) {
  TwoReadings tree(fat_tree(4));
  tree.count("leaf001/3", Counter::fec_corrected_symbols, 0, 100'000);
  EXPECT_THAT(tree.report().findings, IsEmpty());
  tree.count("leaf001/3", Counter::fec_corrected_symbols, 0, 30'000'000);
  EXPECT_THAT(tree.note("link.fec"), HasSubstr("before correction at least 3.0e-05"));
  tree.count("leaf002/3", Counter::fec_uncorrectable_blocks, 1, 7);
  EXPECT_THAT(tree.note("link.errors"), HasSubstr("PortFECUncorrectableBlockCounter +6"));
}

TEST(ErrorRates, AStoppedCounterIsNeverTakenAsUnchanged) {
  TwoReadings tree(fat_tree(4));
  tree.count("leaf001/3", Counter::symbol_errors, 65'535, 65'535);
  tree.count("leaf002/3", Counter::symbol_errors, 65'000, 65'535);
  tree.count("leaf003/3", Counter::symbol_errors, 9'000, 700);
  tree.count("leaf004/3", Counter::transmit_wait, 65'535, 65'535);
  EXPECT_EQ(tree.note("link.counters-saturated"), "SymbolErrorCounter is saturated at 65,535");
  EXPECT_THAT(tree.note("link.errors", 0),
              HasSubstr("+700 (since a reset), bit error rate at least"));
  EXPECT_THAT(tree.note("link.errors", 2), HasSubstr("+535 (saturated), bit error rate at least"));
  EXPECT_THAT(places_of(tree.only("link.counters-reset")), ElementsAre("leaf003/3"));
  EXPECT_THAT(tree.report().not_checked,
              Contains(Field(&NotChecked::what, "congestion at 1 port")));
}

TEST(ErrorRates, APortThatTheBaselineLacksIsJudgedByItsTotals) {
  TwoReadings tree(fat_tree(4));
  tree.count("leaf001/3", Counter::symbol_errors, 40, 40);
  tree.before.snapshot.counters->erase(tree.before.ref("leaf001/3"));
  EXPECT_EQ(tree.note("link.errors"), "SymbolErrorCounter 40, in total");
  EXPECT_THAT(tree.report().not_checked, Contains(Field(&NotChecked::what, "rates at 1 port")));
}

TEST(Flapping, NeitherAHostsRestartNorASwitchsIsFlapping) {
  for (const char* node : {"node00001 mlx5_0", "leaf002", "spine001"}) {
    TwoReadings tree(fat_tree(4));
    tree.restart(tree.now.id(node));
    EXPECT_THAT(tree.warnings(), IsEmpty()) << node;
    EXPECT_THAT(tree.note("link.counters"), HasSubstr("while the far end restarted"));
  }
}

TEST(Flapping, OneDropThatBothEndsSawIsTooManyInSecondsButNotInAWeek) {
  TwoReadings tree(fat_tree(4));
  tree.count("leaf001/1", Counter::link_downed, 7, 8);
  EXPECT_THAT(tree.warnings(), IsEmpty());
  tree.count(kFirstHostPort, Counter::link_downed, 0, 1);
  EXPECT_EQ(tree.note("link.flapping"), "LinkDownedCounter +1, and 1 at the far end");
  tree.now.snapshot.origin.counters_at_ms += 7 * 86'400'000ULL;
  EXPECT_THAT(tree.warnings(), IsEmpty());
}

TEST(Flapping, AFallingUptimeShowsARestartThatTheCountersDoNot) {
  TwoReadings tree(fat_tree(4));
  tree.count("leaf001/1", Counter::link_downed, 0, 2)
      .count(kFirstHostPort, Counter::link_downed, 0, 1);
  tree.before.snapshot.firmware[tree.now.id("node00001 mlx5_0")] = {.uptime = 500};
  tree.now.snapshot.firmware[tree.now.id("node00001 mlx5_0")] = {.uptime = 4};
  EXPECT_THAT(tree.warnings(), IsEmpty());
}

TEST(Flapping, OneEndIsEnoughIfTheOtherSwitchKeptItsOtherLinks) {
  TwoReadings tree(fat_tree(4));
  tree.count("leaf001/3", Counter::link_downed, 0, 12);
  EXPECT_THAT(places_of(tree.only("link.flapping")), ElementsAre("leaf001/3", "spine001/1"));
  tree.count("leaf002/3", Counter::link_downed, 0, 12);
  EXPECT_THAT(tree.warnings(), IsEmpty()) << "as if spine001 had restarted";
}

TEST(Congestion, WhereItStartsComesFirst) {
  TwoReadings tree(fat_tree(4));
  tree.count("leaf002/1", Counter::transmit_wait, 0, TwoReadings::kWordsSent / 10);
  EXPECT_THAT(tree.warnings(), IsEmpty());
  tree.count("leaf001/1", Counter::transmit_wait, 0, 2 * TwoReadings::kWordsSent);
  tree.count("spine001/1", Counter::transmit_wait, 0, 3 * TwoReadings::kWordsSent);
  tree.before.snapshot.lanes[tree.now.ref("leaf001/1")].transmit_wait_by_vl = {{90, 0, 5}};
  tree.now.snapshot.lanes[tree.now.ref("leaf001/1")].transmit_wait_by_vl = {{95, 0, 80}};
  EXPECT_THAT(tree.warnings(), ElementsAre("link.congested"));
  EXPECT_EQ(tree.note("link.congested"),
            "PortXmitWait 200,000,000 a second, most on VL2, while sending 3.2 Gb/s");
  EXPECT_THAT(tree.note("link.congested", 2), HasSubstr("behind another congested port"));
  tree.count("leaf001/1", Counter::transmit_data, 9, 9);
  EXPECT_THAT(tree.note("link.congested"), HasSubstr("credit stall"));
}

TEST(Congestion, DiscardsAreToldApartByTheirCauses) {
  TwoReadings tree(fat_tree(4));
  const auto discard = [&](const char* port, Counter cause) {
    tree.count(port, Counter::transmit_discards, 0, 30);
    PortCounters& counters = tree.now.snapshot.counters->at(tree.now.ref(port));
    counters.set(Counter::inactive_discards, 0);
    counters.set(cause, 30);
  };
  discard("leaf001/3", Counter::head_of_queue_discards);
  discard("leaf002/3", Counter::mtu_discards);
  discard("leaf003/3", Counter::inactive_discards);
  EXPECT_THAT(places_of(tree.only("link.stalled")), ElementsAre("leaf001/3", "spine001/1"));
  EXPECT_EQ(tree.note("link.discards"), "PortXmitDiscards +30, PortNeighborMTUDiscards +30");
  EXPECT_THAT(places_of(tree.only("link.counters")), ElementsAre("leaf003/3", "spine001/3"));
}

TEST(Traffic, EachPacketCountsOnceAndSaturatedPortsSkewNoShare) {
  TwoReadings tree(fat_tree(4));
  tree.now.snapshot.qos.emplace();
  const auto send = [&](const char* end, LaneCounters::Words words) {
    const PortRef port = tree.now.ref(end);
    tree.before.snapshot.lanes[port].transmit_data_by_sl = LaneCounters::Words{100, 100};
    tree.now.snapshot.lanes[port].transmit_data_by_sl = words;
    (*tree.now.snapshot.qos)[port].sl_to_vl = {{{}, {VirtualLane{0}, VirtualLane{3}}}};
  };
  send("leaf001/1", {200, 400});
  send("leaf001/2", {900, UINT32_MAX});
  send("spine001/1", {9000, 100});
  const Report report = tree.report();
  ASSERT_EQ(report.tables.size(), 2U);
  EXPECT_THAT(report.tables[0].rows,
              ElementsAre(ElementsAre("0", "25.0%", "0"), ElementsAre("1", "75.0%", "1")));
  EXPECT_THAT(report.tables[1].rows,
              ElementsAre(ElementsAre("0", "25.0%", "0"), ElementsAre("3", "75.0%", "0")));
  EXPECT_THAT(report.headlines, Contains(HasSubstr("hosts sent 25.6 Gb/s; the busiest port was")));
}

TEST(Optics, AFindingGivesItsCablesSerialNumberLengthAndLight) {
  TwoReadings tree(fat_tree(4));
  tree.count("leaf001/3", Counter::link_downed, 0, 6)
      .count("spine001/1", Counter::link_downed, 0, 5);
  EXPECT_THAT(suspect_cables(tree.now.snapshot, {.baseline = &tree.before.snapshot}),
              ElementsAre(tree.now.ref("leaf001/3"), tree.now.ref("spine001/1")));
  CableModule module{"Maker", "P1", "S1", true, 20, {10'000, 5000, 0, 0}, {}, 800};
  tree.now.snapshot.cables[tree.now.ref("leaf001/3")] = module;
  EXPECT_THAT(tree.warnings(), ElementsAre("link.flapping")) << "dark lanes are not in use";
  module.receive_power = {500};
  tree.now.snapshot.cables[tree.now.ref("spine001/1")] = module;
  EXPECT_THAT(tree.note("link.flapping"),
              HasSubstr("cable: 20 m optical Maker P1, serial S1, receives -3.0 to 0.0 dBm "
                        "(2 lanes dark); far end receives -13.0 dBm"));
  EXPECT_THAT(tree.only("link.weak-optics").message,
              HasSubstr("-13.0 dBm, and the module's limit is -11.0"));
}

TEST(Degradation, TheLossIsGivenAndAnEndThatHoldsTheLinkBackIsNamed) {
  TwoReadings tree(fat_tree(4).slow("leaf001/3", "1xEDR"));
  EXPECT_EQ(tree.note("link.degraded"), "75 Gb/s lost (75%)");
  tree.now.port("spine001/1").settings->widths_enabled = {Width::x1};
  EXPECT_EQ(tree.note("link.degraded"), "75 Gb/s lost (75%); spine001 is set to enable only 1xEDR");
}

TEST(Degradation, AWholeTierThatHasSlowedSinceTheBaselineIsNotByDesign) {
  TwoReadings tree(fat_tree(2));
  for (const char* end : {"leaf001/1", "leaf001/2", "leaf002/1", "leaf002/2"}) {
    tree.now.limit(end, "4xQDR");
  }
  EXPECT_THAT(findings_of(audit(tree.now.snapshot), "link.degraded"), IsEmpty());
  EXPECT_EQ(tree.only("link.degraded").where.size(), 8U);
}

TEST(Degradation, MtusAndLanesAcrossALinkAndAmongLikeLinks) {
  TwoReadings tree(fat_tree(4));
  tree.now.port("spine001/2").settings->operational_vls = 4;
  EXPECT_EQ(tree.note("link.vl-mismatch"), "data VLs: 8 here, and 4 at the far end");
  tree.now.port("leaf001/1").settings->mtu = tree.now.port(kFirstHostPort).settings->mtu = 2048;
  tree.now.port(kFirstHostPort).settings->mtu_capability = 2048;
  EXPECT_EQ(tree.note("link.mtu-mismatch"),
            "MTU 2048, but 4096 on other host-leaf links; node00001 mlx5_0 offers only 2048");
  tree.now.port("spine001/2").state = tree.now.port("leaf001/1").state = PortState::init;
  EXPECT_THAT(tree.warnings(), ElementsAre("link.inactive"));
}

TEST(Degradation, FirmwareIsComparedWithinABoard) {
  TwoReadings tree(fat_tree(4));
  auto& firmware = tree.now.snapshot.firmware;
  firmware[tree.now.id("leaf001")] = {"27.999.1", "A"};
  firmware[tree.now.id("spine001")] = {"27.5.5", "B"};
  EXPECT_THAT(tree.warnings(), IsEmpty());
  firmware[tree.now.id("leaf002")] = {"27.2010.1", "A"};
  EXPECT_EQ(tree.only("device.firmware").message,
            "1 of 2 switches with the board A does not run firmware 27.2010.1");
  EXPECT_THAT(places_of(tree.only("device.firmware")), ElementsAre("leaf001"));
}

TEST(Degradation, ALinkThatIsDownOrNeverTrains) {
  TwoReadings tree(fat_tree(4));
  tree.now.cut("leaf001/3").port("leaf001/3").physical_state = PhysicalState::training;
  EXPECT_THAT(places_of(tree.only("link.went-down")), ElementsAre("spine001/1", "leaf001/3"));
  EXPECT_EQ(tree.only("link.untrained").severity, Severity::info);
  tree.before = tree.now;
  tree.before.snapshot.counters.reset();
  EXPECT_THAT(tree.warnings(), ElementsAre("link.untrained"));
}

TEST(Thresholds, MistakesAreNamed) {
  const auto refusal = [](const char* given) {
    Thresholds thresholds;
    return testing::error_of([&] { set_threshold(thresholds, given); });
  };
  EXPECT_THAT(refusal("flap=3"), HasSubstr("did you mean 'flaps'?"));
  EXPECT_THAT(refusal("ber"), HasSubstr("NAME=VALUE"));
  for (const char* bad : {"ber=12", "ber=0", "ber=nan", "flaps=3x", "flaps=", "wait_ratio=0,5"}) {
    EXPECT_THAT(refusal(bad), HasSubstr("cannot be")) << bad;
  }
  EXPECT_EQ(refusal("rx-power=-8.5"), "no error");
}

}  // namespace
}  // namespace ibwarden::audit
