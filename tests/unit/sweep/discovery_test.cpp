#include "expectations.hpp"

namespace ibwarden::sweep {
namespace {

std::size_t longest_queue(const FakeSubnet& subnet) {
  std::size_t longest = 0;
  for (const auto& [guid, most] : subnet.most_at_node) longest = std::max(longest, most);
  return longest;
}

TEST(Discovery, RandomFabricsAreFoundExactlyAndNothingIsAskedTwice) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    FakeSubnet subnet(random_fabric(seed).snapshot);
    const Snapshot found = sweep(subnet, {.counters = true, .qos = QosDepth::diagonal});
    EXPECT_THAT(gaps_of(found), IsEmpty());
    EXPECT_EQ(cables_of(found.fabric), cables_of(subnet.truth.fabric));
    EXPECT_TRUE(found.fabric == as_visible(subnet.truth));
    EXPECT_EQ(subnet.repeated_requests, 0U);
  }
}

TEST(Discovery, AFatTreeCostsOneProbeForEachCableAndNoNodeQueuesMoreThanThree) {
  FakeSubnet subnet(fat_tree(32).snapshot);
  const Snapshot found = sweep(subnet, {.counters = true});
  EXPECT_EQ(subnet.by_attribute[0x11], found.fabric.links().size() + 1);
  EXPECT_EQ(subnet.most_in_fabric, 64U);
  EXPECT_LE(longest_queue(subnet), 3U);
}

TEST(Discovery, ParallelCablesDoNotFloodTheirSwitch) {
  Builder pair;
  pair.add_adapter("host").add_switch("a", 36).add_switch("b", 36).add_switch("c", 36).cable(
      "host/1", "a/36");
  for (int i = 1; i <= 18; ++i) {
    pair.cable(fmt::format("a/{}", i), fmt::format("b/{}", i));
    pair.cable(fmt::format("b/{}", 18 + i), fmt::format("c/{}", i));
  }
  FakeSubnet subnet(pair.snapshot);
  EXPECT_EQ(sweep(subnet, {.counters = true}).fabric.links().size(), 37U);
  EXPECT_LE(longest_queue(subnet), 4U);
}

TEST(Discovery, CountersAreReadWhileNodesAreStillBeingFound) {
  FakeSubnet subnet(fat_tree(16).snapshot);
  std::size_t counters_at_last_probe = 0;
  std::size_t probes = 0;
  subnet.before_request = [&](std::size_t) {
    if (std::exchange(probes, subnet.by_attribute[0x11]) != probes) {
      counters_at_last_probe = subnet.by_attribute[0x1d];
    }
  };
  sweep(subnet, {.counters = true});
  EXPECT_GT(counters_at_last_probe, 100U);
}

TEST(Discovery, NewAndUnusualPortsAreReadRight) {
  auto tree = fat_tree(8);
  for (const char* name : {"leaf001/0", "spine001/0"}) {
    tree.port(name).settings->capabilities |= number(Capability::capability_mask2);
  }
  tree.limit("leaf001/5", "4xXDR").limit("leaf001/6", "2xNDR").limit("leaf002/1", "4xFDR10");
  tree.limit("leaf002/2", "12xQDR").limit("leaf002/3", "8xFDR");
  tree.port("node00002 mlx5_0/1").lmc = 3;
  PortSettings& wide = *tree.port("leaf003/1").settings;
  wide.vl_capability = 15;
  wide.operational_vls = 4;
  wide.mtu = 2048;
  wide.vl_high_limit = 200;
  wide.head_of_queue_lifetime = 0x12;
  wide.vl_stall_count = 7;
  wide.local_phy_errors_threshold = 9;
  wide.overrun_errors_threshold = 6;
  tree.node("leaf004").enhanced_port0 = false;
  tree.node("leaf004").switch_settings = {Lid{300}, 19};
  tree.node("leaf005").description = std::string(62, 'x') + "\"\xff";
  FakeSubnet subnet(tree.snapshot);
  const Snapshot found = sweep(subnet, {});
  EXPECT_EQ(cables_of(found.fabric), cables_of(tree.snapshot.fabric));
  EXPECT_TRUE(found.fabric == as_visible(tree.snapshot));
}

TEST(Discovery, ABasePortZeroMaySayThatItIsDown) {
  auto tree = fat_tree(4);
  tree.node("spine002").enhanced_port0 = false;
  tree.port("spine002/0").state = PortState::down;
  FakeSubnet subnet(tree.snapshot);
  const Builder found = swept(subnet, {.counters = true, .qos = QosDepth::diagonal});
  EXPECT_THAT(gaps_of(found.snapshot), IsEmpty());
  EXPECT_FALSE(found.snapshot.qos->at(found.ref("spine002/1")).sl_to_vl.empty());
}

TEST(Discovery, ExtendedSpeedsCountOnlyIfPortZeroSaysSo) {
  auto tree = fat_tree(4);
  tree.port("spine002/0").settings->capabilities = 0;
  FakeSubnet subnet(tree.snapshot);
  EXPECT_EQ(swept(subnet).port("spine002/1").rate.speed, Speed::qdr);
}

TEST(Discovery, TwoAdaptersBackToBackAndALonePort) {
  Builder pair;
  pair.add_adapter("a", 2).add_adapter("b", 2).cable("a/2", "b/1").cable("a/1", "b/2");
  FakeSubnet subnet(pair.snapshot);
  EXPECT_THAT(cables_of(sweep(subnet, {}).fabric), ElementsAre("a/2 b/1 4xEDR"));

  FakeSubnet alone(pair.cut("a/2").snapshot);
  const Snapshot found = sweep(alone, {});
  EXPECT_EQ(found.fabric.nodes().size(), 1U);
  EXPECT_THAT(gaps_of(found), IsEmpty());
}

TEST(Discovery, ItCanStartOnASwitchAndFindsItsAggregationNode) {
  auto tree = fat_tree(4);
  tree.cut("leaf004/2").add_adapter("Mellanox Technologies Aggregation Node");
  tree.cable("Mellanox Technologies Aggregation Node/1", "leaf004/2");
  tree.snapshot.origin.local_port = tree.ref("spine002/0");
  FakeSubnet subnet(tree.snapshot);
  Builder found = swept(subnet, {.counters = true});
  EXPECT_EQ(cables_of(found.snapshot.fabric), cables_of(tree.snapshot.fabric));
  EXPECT_TRUE(found.node("Mellanox Technologies Aggregation Node").is_aggregation_node());
  EXPECT_THAT(gaps_of(found.snapshot), IsEmpty());
}

}  // namespace
}  // namespace ibwarden::sweep
