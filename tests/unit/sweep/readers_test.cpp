#include "expectations.hpp"

namespace ibwarden::sweep {
namespace {

using Kind = FakeSubnet::CounterKind;

PortCounters counters_read_from(Kind kind, const PortCounters& truth) {
  auto tree = fat_tree(4);
  tree.snapshot.counters = {{tree.ref("leaf002/3"), truth}};
  FakeSubnet subnet(tree.snapshot);
  subnet.quirks[tree.id("leaf002")] = {.redirects_counters = kind == Kind::narrow,
                                       .counters = kind};
  const Builder found = swept(subnet, {.counters = true});
  EXPECT_THAT(gaps_of(found.snapshot), IsEmpty());
  return found.snapshot.counters->at(found.ref("leaf002/3"));
}

TEST(Counters, EachComesFromItsOwnField) {
  PortCounters distinct;
  for (const Counter counter : all_counters()) distinct.set(counter, number(counter) + 1);
  EXPECT_TRUE(counters_read_from(Kind::extended_data, distinct) == distinct);
  EXPECT_TRUE(counters_read_from(Kind::all_extended, distinct) == distinct);
}

TEST(Counters, TheWidestThatAPortHasIsReadAndAFullOneIsMarked) {
  PortCounters large;
  large.set(Counter::symbol_errors, 100'000);
  large.set(Counter::transmit_data, 1ULL << 40);

  const PortCounters narrow = counters_read_from(Kind::narrow, large);
  EXPECT_TRUE(narrow.saturated(Counter::symbol_errors) && narrow.saturated(Counter::transmit_data));
  EXPECT_EQ(narrow.get(Counter::transmit_wait), std::nullopt);

  const PortCounters mixed = counters_read_from(Kind::extended_data, large);
  EXPECT_TRUE(mixed.saturated(Counter::symbol_errors));
  EXPECT_EQ(mixed.get(Counter::transmit_data), 1ULL << 40);

  EXPECT_EQ(counters_read_from(Kind::all_extended, large).get(Counter::symbol_errors), 100'000U);
}

TEST(Counters, WithoutALidOfItsOwnAPortIsNotReadAndNeverClean) {
  auto tree = fat_tree(4);
  tree.port("node00003 mlx5_0/1").lid = Lid{};
  tree.port("node00005 mlx5_0/1").lid = tree.port("node00006 mlx5_0/1").lid;
  FakeSubnet subnet(tree.snapshot);
  const Builder found = swept(subnet, {.counters = true});
  EXPECT_EQ(found.snapshot.counters->size(), 2 * 16U - 3);
  EXPECT_THAT(gaps_of(found.snapshot),
              ElementsAre(HasSubstr("node00003 mlx5_0/1 the counters: the port has no LID"),
                          HasSubstr("same LID"), HasSubstr("same LID")));

  subnet.truth.fabric.port(tree.ref("node00001 mlx5_0/1")).state = PortState::init;
  EXPECT_THAT(gaps_of(sweep(subnet, {.counters = true})), Contains(HasSubstr("no subnet manager")));
}

TEST(QosTables, LongTablesAndTheRightPairAreRead) {
  auto tree = fat_tree(4);
  PortQos tables{.low = ArbitrationTable(64), .high = ArbitrationTable(40)};
  for (std::uint8_t i = 0; i < 64; ++i) (*tables.low)[i] = {static_cast<VirtualLane>(i % 15), i};
  tables.high->back() = {VirtualLane{3}, 255};
  for (std::uint8_t input = 0; input <= 4; ++input) {
    tables.sl_to_vl.push_back(
        {PortNumber{input}, {VirtualLane{input}, VirtualLane{14}, VirtualLane{15}}});
  }
  tree.port("leaf002/3").settings->arbitration_low_capacity = 64;
  tree.port("leaf002/3").settings->arbitration_high_capacity = 40;
  tree.snapshot.qos = {{tree.ref("leaf002/3"), tables}};
  FakeSubnet subnet(tree.snapshot);
  const Builder found = swept(subnet, {.qos = QosDepth::full});
  EXPECT_TRUE(found.snapshot.qos->at(found.ref("leaf002/3")) == tables);
}

TEST(QosTables, TheDiagonalTouchesEveryInputAndOutput) {
  for (const bool enhanced : {true, false}) {
    auto tree = fat_tree(8).cut("leaf002/4");
    tree.node("leaf002").enhanced_port0 = enhanced;
    FakeSubnet subnet(tree.snapshot);
    const Builder found = swept(subnet, {.qos = QosDepth::diagonal});
    std::multiset<unsigned> inputs;
    std::set<unsigned> outputs;
    for (const auto& [port, tables] : *found.snapshot.qos) {
      if (port.node != found.id("leaf002")) continue;
      for (const SlToVlReading& reading : tables.sl_to_vl) {
        if (reading.input == port.port) continue;  // an enhanced port 0's own table
        inputs.insert(number(reading.input));
        outputs.insert(number(port.port));
      }
    }
    EXPECT_THAT(inputs, ElementsAre(0, 1, 2, 3, 5, 6, 7, 8));
    EXPECT_EQ(outputs.size(), enhanced ? 8U : 7U);
  }
}

TEST(ForwardingTables, AreReadToTheTopAndManagersAnswerForThemselves) {
  Builder pair;
  pair.add_adapter("host").add_switch("switch", 4).cable("host/1", "switch/1");
  ForwardingTable table(131, PortNumber{2});
  table[64] = kNoRoute;
  table[130] = PortNumber{4};
  pair.node("switch").switch_settings->highest_forwarded_lid = Lid{130};
  pair.port("host/1").settings->capabilities |= number(Capability::is_sm);
  pair.snapshot.forwarding = {{pair.id("switch"), table}};
  pair.snapshot.managers = {{pair.ref("host/1"), Guid{7}, ManagerState::standby, 13, 123456}};
  FakeSubnet subnet(pair.snapshot);
  const Builder found = swept(subnet, {.forwarding = true, .managers = true});
  EXPECT_TRUE(found.snapshot.forwarding->at(found.id("switch")) == table);
  EXPECT_TRUE(found.snapshot.managers == in_order(pair.snapshot).managers);
}

}  // namespace
}  // namespace ibwarden::sweep
