// Holds the model to results that it did not compute.
#include <gmock/gmock.h>

#include <random>

#include "ibwarden/audit/routes.hpp"
#include "ibwarden/qos/arbitration.hpp"
#include "support/model_traffic.hpp"
#include "support/routed.hpp"

namespace ibwarden::packets {
namespace {

using namespace std::chrono_literals;
using testing::Builder;
using ::testing::HasSubstr;
using testing::ModelTraffic;

constexpr double kLink = 100e9;
constexpr double kPacketsPart = 4096.0 / (4096 + 28);

ArbitrationTable table_of(std::initializer_list<std::pair<unsigned, unsigned>> entries) {
  ArbitrationTable table;
  for (const auto& [lane, weight] : entries) {
    table.push_back({static_cast<VirtualLane>(lane), static_cast<std::uint8_t>(weight)});
  }
  return table;
}

Builder with_tables(Builder fabric) {
  fabric = testing::routed(std::move(fabric));
  testing::set_qos(fabric, testing::lanes_modulo(4),
                   table_of({{0, 64}, {1, 64}, {2, 64}, {3, 64}}));
  return fabric;
}

// Switches "s1"... in a row, with the hosts "a1"... and "b1"....
Builder chain(unsigned switches) {
  Builder fabric;
  for (unsigned i = 1; i <= switches; ++i) {
    const auto named = [&](const char* pattern) { return fmt::format(fmt::runtime(pattern), i); };
    fabric.add_switch(named("s{}"), 4).add_adapter(named("a{}")).add_adapter(named("b{}"));
    fabric.cable(named("a{}/1"), named("s{}/3")).cable(named("b{}/1"), named("s{}/4"));
    if (i > 1) fabric.cable(fmt::format("s{}/1", i - 1), named("s{}/2"));
  }
  return with_tables(std::move(fabric));
}

Hardware serving(Hardware::Service service) { return {.service = service}; }

TEST(Network, OnePortSharesAsQosPredictSaysUnderEveryReading) {
  std::mt19937 random(7);
  for (unsigned round = 0; round < 18; ++round) {
    qos::Arbiter arbiter = {.high_limit = static_cast<std::uint8_t>(random() % 6),
                            .mtu = round % 4 == 3 ? 2048U : 4096U};
    for (unsigned entry = 0; entry < 6; ++entry) {
      ArbitrationTable& table = entry < round % 3 ? arbiter.high : arbiter.low;
      table.push_back(
          {static_cast<VirtualLane>(random() % 4), static_cast<std::uint8_t>(1 + random() % 255)});
    }
    Builder fabric = chain(1);
    testing::set_qos(fabric, testing::lanes_modulo(4), arbiter.low, arbiter.high);
    fabric.port("a1/1").settings->vl_high_limit = arbiter.high_limit;
    fabric.port("a1/1").settings->mtu = static_cast<std::uint16_t>(arbiter.mtu);
    const qos::Reading reading = qos::kReadings.at(round / 3);
    ModelTraffic traffic(fabric.snapshot, {.weight = static_cast<WeightRule>(reading.weight),
                                           .low_turn = static_cast<LowTurn>(reading.low_turn)});
    for (unsigned sl = 0; sl < 4; ++sl) traffic.add(fabric.ref("a1/1"), fabric.ref("b1/1"), {sl});
    traffic.measure(20us, 600us);
    const auto predicted = qos::shares(arbiter, 0b1111, reading);
    for (unsigned sl = 0; sl < 4; ++sl) {
      EXPECT_NEAR(traffic.bits_per_second(sl) / kLink, predicted.at(sl), 0.01) << round;
    }
  }
}

TEST(Network, InAParkingLotTheNearestSenderGetsHalf) {
  const Builder fabric = chain(3);
  for (const auto service : {Hardware::Service::ports_in_turn, Hardware::Service::lanes_in_turn,
                             Hardware::Service::by_age}) {
    ModelTraffic traffic(fabric.snapshot, serving(service));
    for (const char* sender : {"a3/1", "a2/1", "a1/1"}) {
      traffic.add(fabric.ref(sender), fabric.ref("b3/1"), {});
    }
    traffic.measure(100us, 400us);
    EXPECT_NEAR(traffic.bits_per_second(0) / kLink, 0.5, 0.01);
    EXPECT_NEAR(traffic.bits_per_second(1) / kLink, 0.25, 0.01);
    EXPECT_NEAR(traffic.bits_per_second(2) / kLink, 0.25, 0.01);
  }
}

TEST(Network, ALongCableCarriesOneBufferEachRoundTrip) {
  const Builder fabric = chain(2);
  const Hardware hardware = {.buffer_time = {}, .least_buffer_bytes = 16 * 65 * 64};  // 16 packets
  for (const double metres : {2000.0, 10'000.0}) {
    ModelTraffic traffic(fabric.snapshot, hardware,
                         {.cable_metres = {{fabric.ref("s2/2"), metres}}});
    traffic.add(fabric.ref("a1/1"), fabric.ref("a2/1"), {});
    traffic.measure(1ms, 10ms);
    const double expected = 16 * 4096 * 8 / kPacketsPart / (2 * metres * 5e-9);
    EXPECT_NEAR(traffic.bits_per_second(0), expected, 0.04 * expected);
    const std::chrono::duration<double> waited =
        traffic.network.counters(fabric.ref("s1/1")).waited;
    EXPECT_NEAR(waited / 11ms, 1 - traffic.bits_per_second(0) / kLink, 0.01);
  }
}

TEST(Network, AVictimIsSlowedOnlyOnTheLaneThatIsBlocked) {
  const Builder fabric = chain(2);
  const auto victim_on = [&](unsigned sl) {
    ModelTraffic traffic(fabric.snapshot, {}, {.slow = {{fabric.ref("a2/1"), 0.1}}});
    traffic.add(fabric.ref("a1/1"), fabric.ref("a2/1"), {});
    const auto victim = traffic.add(fabric.ref("b1/1"), fabric.ref("b2/1"), {sl});
    traffic.measure(100us, 500us);
    return traffic.bits_per_second(victim) / kLink;
  };
  EXPECT_NEAR(victim_on(0), 0.1, 0.01);
  EXPECT_NEAR(victim_on(1), 0.9, 0.01);
}

TEST(Network, ARingDeadlocksExactlyWhereTheAuditFindsACreditLoop) {
  unsigned loops = 0;
  for (unsigned switches = 3; switches <= 7; ++switches) {
    for (const auto route : {testing::routed, testing::routed_on_a_tree}) {
      Builder fabric = route(testing::ring(switches));
      testing::set_qos(fabric, {}, table_of({{0, 64}}));
      Report report;
      audit::check_routes(fabric.snapshot, report);
      const bool has_loop = !testing::findings_of(report, "route.credit-loop").empty();
      loops += has_loop ? 1 : 0;
      // Each load goes one way round, as far as its distance.
      bool deadlocked = false;
      for (unsigned distance = 1; distance < switches; ++distance) {
        ModelTraffic traffic(fabric.snapshot, {.service = Hardware::Service::by_age});
        const auto host = [&](unsigned i) {
          return fabric.ref(fmt::format("h{}/1", i % switches + 1));
        };
        for (unsigned i = 0; i < switches; ++i) traffic.add(host(i), host(i + distance), {});
        traffic.measure({}, 300us);
        deadlocked |= traffic.network.is_deadlocked();
      }
      EXPECT_EQ(deadlocked, has_loop) << switches << " switches";
    }
  }
  EXPECT_GE(loops, 3);
}

TEST(Network, ReadsAreHeldToSixteenInFlight) {
  const Builder fabric = chain(1);
  ModelTraffic traffic(fabric.snapshot, {}, {.cable_metres = {{fabric.ref("a1/1"), 1000}}});
  traffic.add(fabric.ref("a1/1"), fabric.ref("b1/1"), {.kind = Request::Kind::read, .bytes = 1024});
  traffic.measure(100us, 2ms);
  const double round_trip = 10e-6 + 0.8e-6;  // the cable, and a switch and an adapter
  const double expected = 16 * (1024 + 32) * 8 / round_trip;
  EXPECT_NEAR(traffic.bits_per_second(0), expected, 0.02 * expected);
}

TEST(Network, CountersCountHeadersAndAcknowledgements) {
  const Builder fabric = chain(1);
  ModelTraffic traffic(fabric.snapshot, {});
  traffic.add(fabric.ref("a1/1"), fabric.ref("b1/1"), {.bytes = 10'000, .period = 1s});
  traffic.measure({}, 50us);
  const Counters sender = traffic.network.counters(fabric.ref("a1/1"));
  EXPECT_EQ(sender.packets_sent, 3);
  EXPECT_EQ(sender.bytes_sent, 10'000 + 3 * 24 + 16);
  EXPECT_EQ(sender.bytes_received, 24 + 4);
  EXPECT_EQ(sender.waited, Time{});
  EXPECT_EQ(traffic.network.packet_hops(), 8);
}

TEST(Network, ASlowSwitchPortIsSlowBothWaysAndKeepsItsWeights) {
  Builder fabric = chain(1);
  testing::set_qos(fabric, testing::lanes_modulo(4), table_of({{0, 192}, {1, 64}}));
  for (const auto& [from, to] : {std::pair("a1/1", "b1/1"), std::pair("b1/1", "a1/1")}) {
    ModelTraffic traffic(fabric.snapshot, {}, {.slow = {{fabric.ref("s1/4"), 0.5}}});
    for (const unsigned sl : {0, 1}) traffic.add(fabric.ref(from), fabric.ref(to), {sl});
    traffic.measure(100us, 500us);
    EXPECT_NEAR(traffic.bits_per_second(0) / kLink, 0.375, 0.01);
    EXPECT_NEAR(traffic.bits_per_second(1) / kLink, 0.125, 0.01);
  }
}

TEST(Network, ASlowReceiverOrAPortThatIgnoresItsWeightsSharesEqually) {
  Builder fabric = chain(1);
  testing::set_qos(fabric, testing::lanes_modulo(4), table_of({{0, 192}, {1, 64}}));
  for (const Faults& faults : {Faults{.slow = {{fabric.ref("b1/1"), 0.9}}},
                               Faults{.ignores_weights = {fabric.ref("a1/1")}}}) {
    ModelTraffic traffic(fabric.snapshot, {}, faults);
    for (const unsigned sl : {0, 1}) traffic.add(fabric.ref("a1/1"), fabric.ref("b1/1"), {sl});
    traffic.measure(200us, 500us);
    EXPECT_NEAR(traffic.bits_per_second(0) / traffic.bits_per_second(1), 1, 0.05);
  }
}

TEST(Network, PortsDropWhatTheirTablesSay) {
  const auto arrives = [](const auto& change, PartitionKey key = kDefaultKey) {
    Builder fabric = chain(2);
    change(fabric);
    ModelTraffic traffic(fabric.snapshot, {});
    traffic.add(fabric.ref("a1/1"), fabric.ref("a2/1"), {.sl = 1, .key = key});
    traffic.measure({}, 20us);
    EXPECT_FALSE(traffic.network.is_deadlocked());
    return traffic.bits_per_second(0) > 0;
  };
  const auto mapped_from = [](unsigned input) {
    return [=](Builder& fabric) {
      fabric.snapshot.qos->at(fabric.ref("s1/1")).sl_to_vl.at(input).lanes[1] = kManagementLane;
    };
  };
  const auto holding = [](const char* port, unsigned key) {
    return [=](Builder& fabric) {
      fabric.snapshot.partitions = {{{fabric.ref(port), {static_cast<PartitionKey>(key)}}}};
    };
  };
  EXPECT_FALSE(arrives(mapped_from(3)));
  EXPECT_TRUE(arrives(mapped_from(4)));
  EXPECT_FALSE(arrives([](Builder& fabric) { fabric.port("s1/1").settings->operational_vls = 1; }));
  EXPECT_FALSE(arrives([](Builder& fabric) { fabric.port("s1/1").settings->mtu = 2048; }));
  EXPECT_FALSE(arrives([](Builder& fabric) { testing::entry(fabric, "s2", "a2/1") = kNoRoute; }));
  EXPECT_FALSE(arrives([](Builder& fabric) {
    fabric.snapshot.qos->at(fabric.ref("s2/3")).low = table_of({{0, 64}});
  }));
  EXPECT_FALSE(arrives(holding("s2/3", 0x8010)));
  EXPECT_TRUE(arrives(holding("a2/1", 0x7fff)));
  EXPECT_FALSE(arrives(holding("a2/1", 0x7fff), PartitionKey{0x7fff}));
}

TEST(Network, ATableThatTheSnapshotLacksIsAnErrorAndASettingIsAssumed) {
  const auto outcome = [](const auto& change) {
    Builder fabric = chain(2);
    change(fabric, fabric.snapshot.qos->at(fabric.ref("s1/1")));
    return testing::error_of([&] {
      ModelTraffic traffic(fabric.snapshot, {});
      traffic.add(fabric.ref("a1/1"), fabric.ref("a2/1"), {});
      for (const NotChecked& one : traffic.network.assumptions())
        throw Error("assumed " + one.what, "");
    });
  };
  EXPECT_EQ(outcome([](Builder&, PortQos&) {}), "no error");
  EXPECT_THAT(outcome([](Builder& fabric, PortQos&) { fabric.snapshot.forwarding.reset(); }),
              HasSubstr("lacks the forwarding table of s1"));
  EXPECT_THAT(outcome([](Builder&, PortQos& tables) { tables.low.reset(); }),
              HasSubstr("lacks the VL arbitration table of s1 port 1"));
  EXPECT_THAT(outcome([](Builder&, PortQos& tables) { tables.sl_to_vl.resize(1); }),
              HasSubstr("assumed lanes that depend on the input port"));
  EXPECT_THAT(outcome([](Builder&, PortQos& tables) {
                tables.sl_to_vl.resize(2);
                tables.sl_to_vl[0].lanes = {};
              }),
              HasSubstr("lacks the SL-to-VL table for input 3 of s1 port 1"));
  EXPECT_THAT(outcome([](Builder& fabric, PortQos&) { fabric.snapshot.origin.simulated = true; }),
              HasSubstr("assumed the high limit"));
}

TEST(Network, ASeedRepeatsItselfAndAnotherDiffers) {
  const Builder fabric = chain(3);
  const auto round_trip = [&](std::uint64_t seed) {
    ModelTraffic traffic(fabric.snapshot, draw_hardware(seed));
    for (const char* sender : {"a1/1", "a2/1"})
      traffic.add(fabric.ref(sender), fabric.ref("a3/1"), {});
    const auto probe = traffic.add_probe(fabric.ref("a1/1"), fabric.ref("a3/1"), 0, 5us);
    traffic.measure(50us, 200us);
    return traffic.median_round_trip(probe);
  };
  EXPECT_EQ(round_trip(1), round_trip(1));
  EXPECT_NE(round_trip(1), round_trip(2));
}

}  // namespace
}  // namespace ibwarden::packets
