#include "ibwarden/audit/trace.hpp"

#include <gmock/gmock.h>

#include "support/key_tables.hpp"
#include "support/routed.hpp"

namespace ibwarden::audit::trace_test {
namespace {

using namespace ibwarden::testing;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

ArbitrationEntry weight(unsigned lane, unsigned units) {
  return {static_cast<VirtualLane>(lane), static_cast<std::uint8_t>(units)};
}

// h1, s1, s2, s3, h3. SL3 has priority, and SL0, SL1 and SL2 share the rest as 1:2:1.
Builder line() {
  Builder fabric = routed(ring(6).cut("s4/1"));
  set_qos(fabric, lanes_modulo(4), {weight(0, 64), weight(1, 128), weight(2, 64)}, {weight(3, 64)});
  return fabric;
}

PortQos& tables(Builder& fabric, std::string_view port) {
  return fabric.snapshot.qos->at(fabric.ref(port));
}

void map_lanes(Builder& fabric, std::string_view port, const SlToVl& lanes) {
  for (SlToVlReading& reading : tables(fabric, port).sl_to_vl) reading.lanes = lanes;
}

Report traced(const Builder& fabric, unsigned sl, std::string_view to = "h3") {
  const Snapshot& snapshot = fabric.snapshot;
  const Route route = follow(
      snapshot, Resolver(snapshot.fabric).route_end("h1"), Resolver(snapshot.fabric).route_end(to),
      [&](NodeId node, Lid lid) { return KnownTable(snapshot, node).output(lid); });
  return trace(snapshot, route, static_cast<ServiceLevel>(sl));
}

std::vector<std::string> said(const Report& report) {
  std::vector<std::string> lines;
  lines.reserve(report.findings.size());
  for (const Finding& each : report.findings) lines.push_back(each.rule + ": " + each.message);
  return lines;
}

TEST(Trace, NamesTheSwitchPortThatDropsTheirPartition) {
  Builder fabric = line();
  for (const char* host : {"h1/1", "h3/1"})
    give_keys(fabric.snapshot, fabric.ref(host), keys({0x7fff, 0x8010}));
  EXPECT_THAT(said(traced(fabric, 0)), IsEmpty());
  PortSettings& filter = fabric.port("s2/2").settings.value();
  filter.enforces_partitions = true;
  fabric.snapshot.partitions.value()[fabric.ref("s2/2")] = keys({0xffff});
  EXPECT_THAT(said(traced(fabric, 0)),
              ElementsAre(HasSubstr("a switch port drops the packets of 0x0010")));
  EXPECT_EQ(places_of(traced(fabric, 0).findings.at(0)).back(), "s2/2");
  filter.enforced_directions = Enforcement::out;
  EXPECT_THAT(said(traced(fabric, 0)), IsEmpty());
}

TEST(Trace, EachHopHasItsRateLaneShareAndErrors) {
  Builder fabric = line();
  auto& counters = fabric.snapshot.counters.emplace();
  counters[fabric.ref("s1/1")].set(Counter::symbol_errors, 0);
  counters[fabric.ref("s2/2")].set(Counter::symbol_errors, 2);
  const Report report = traced(fabric, 5);
  EXPECT_THAT(said(report), IsEmpty());
  ASSERT_EQ(report.tables.at(0).rows.size(), 4U);
  EXPECT_THAT(report.tables[0].rows[1],
              ElementsAre("2", "s1/1", "s2/2", "4xEDR", "1", "1, 5, 9, 13", HasSubstr("50%"),
                          "receiver: SymbolErrorCounter 2"));
  EXPECT_EQ(report.tables[0].rows[2].back(), "?");
}

TEST(Trace, ItPointsAtTheHopThatDropsOrStarvesTheClass) {
  Builder fabric = line();
  tables(fabric, "s2/1").sl_to_vl[2].lanes[1] = kManagementLane;
  tables(fabric, "s2/1").sl_to_vl[3].lanes[2] = kManagementLane;  // an input that it does not use
  EXPECT_THAT(said(traced(fabric, 1)), ElementsAre(HasSubstr("qos.dropped: at hop 3, SL1")));
  EXPECT_THAT(places_of(traced(fabric, 1).findings.at(0)), ElementsAre("s2/1", "s3/2"));
  EXPECT_FALSE(text::Json(traced(fabric, 1).details).at("arrives").as_bool());
  EXPECT_THAT(said(traced(fabric, 2)), IsEmpty());

  tables(fabric, "s1/1").low->pop_back();
  EXPECT_THAT(said(traced(fabric, 2)), ElementsAre(HasSubstr("qos.starved: at hop 2")));
  fabric.port("s3/3").settings->operational_vls = 2;
  EXPECT_THAT(said(traced(fabric, 3)),
              ElementsAre(HasSubstr("at hop 4, SL3 is dropped"), HasSubstr("link.vl-mismatch")));
}

TEST(Trace, ItPointsAtTheHopThatDemotesTheClassWhereverItIs) {
  for (const auto& [port, hop] : {std::pair("h1/1", 1), {"s2/1", 3}, {"s3/3", 4}}) {
    Builder fabric = line();
    map_lanes(fabric, port, lanes_modulo(1));
    EXPECT_THAT(
        said(traced(fabric, 3)),
        ElementsAre(fmt::format("qos.demoted: at hop {}, SL3 loses its high priority", hop)));
    EXPECT_THAT(said(traced(fabric, 1)),
                ElementsAre(HasSubstr(fmt::format("at hop {}, SL1 has to share VL0", hop))));
    fabric = line();
    tables(fabric, port).low = {weight(0, 128), weight(1, 64), weight(2, 64)};
    EXPECT_THAT(said(traced(fabric, 1)),
                ElementsAre(HasSubstr(fmt::format("at hop {}, SL1 falls from", hop))));
  }
}

TEST(Trace, AClassThatOnlyTheSenderHonoursIsDemotedAtEverySwitch) {
  Builder fabric = line();
  for (const char* port : {"s1/1", "s2/1", "s3/3"}) map_lanes(fabric, port, lanes_modulo(1));
  EXPECT_THAT(said(traced(fabric, 3)), ElementsAre(HasSubstr("at hops 2-4")));
  EXPECT_THAT(said(traced(fabric, 1)), ElementsAre(HasSubstr("at hops 2-4")));
}

TEST(Trace, ABrokenRouteShowsTheHopsUpToTheFault) {
  Builder fabric = line();
  entry(fabric, "s2", "h3/1") = kNoRoute;
  EXPECT_THAT(said(traced(fabric, 0)), ElementsAre(HasSubstr("s2 has no entry")));
  EXPECT_EQ(traced(fabric, 0).tables.at(0).rows.size(), 2U);
  entry(fabric, "s2", "h3/1") = PortNumber{2};
  EXPECT_THAT(said(traced(fabric, 0)), ElementsAre(HasSubstr("circle s1/1 -> s2/2 -> s1/1")));
  fabric.snapshot.forwarding->erase(fabric.id("s2"));
  EXPECT_EQ(traced(fabric, 0).exit_status(), 3);
  EXPECT_TRUE(text::Json(traced(fabric, 0).details).at("arrives").is_null());
}

TEST(Trace, OnlyFaultsAndGapsOnThePathCount) {
  Builder fabric = line();
  fabric.slow("s5/1", "1xEDR").snapshot.gaps = {{"PortInfo", "no reply", fabric.ref("s2/3")}};
  EXPECT_EQ(traced(fabric, 0).exit_status(), 0);
  fabric.slow("s2/1", "1xSDR");
  EXPECT_THAT(said(traced(fabric, 0)), ElementsAre(HasSubstr("link.degraded")));
  EXPECT_THAT(traced(fabric, 0).headlines.back(), HasSubstr("the slowest at 1xSDR"));
  fabric.snapshot.gaps[0].port = fabric.ref("s2/1");
  EXPECT_EQ(traced(fabric, 0).exit_status(), 3);
}

TEST(Trace, AnEndIsASwitchOrOnePortAndOneLid) {
  Builder fabric = ring(3);
  fabric.add_adapter("two mlx5_0", 2).cable("two mlx5_0/1", "s1/4").cable("two mlx5_0/2", "s2/4");
  assign_lids(fabric, 1);
  const auto select = [&](const std::string& words) {
    return Resolver(fabric.snapshot.fabric).route_end(words);
  };
  const Port& second = fabric.port("two mlx5_0/2");
  const auto further = static_cast<Lid>(number(second.lid) + 1);
  EXPECT_EQ(select(to_string(further)).lid, further);
  for (const std::string& words :
       {to_string(further), to_string(second.guid), std::string("two/2")}) {
    EXPECT_EQ(select(words).port, fabric.ref("two mlx5_0/2")) << words;
  }
  EXPECT_THAT(error_of([&] { select("two"); }), HasSubstr("does not name one port"));
  EXPECT_THAT(error_of([&] { select("s1/2"); }), HasSubstr("port of a switch"));
  EXPECT_TRUE(text::Json(traced(routed(fabric), 0, "s2").details).at("arrives").as_bool());
}

}  // namespace
}  // namespace ibwarden::audit::trace_test
