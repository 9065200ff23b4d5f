#include "expectations.hpp"

namespace ibwarden::sweep {
namespace {

using namespace std::chrono_literals;

const SweepRequest kEverything = {.counters = true, .qos = QosDepth::diagonal};

// The cables that a directed route can still reach when `lost` does not answer.
std::vector<std::string> cables_without(const Snapshot& truth, std::optional<NodeId> lost) {
  const Fabric& fabric = truth.fabric;
  Fabric reached;
  for (Node node : fabric.nodes()) {
    for (Port& port : node.ports) port.peer.reset();
    reached.add(std::move(node));
  }
  std::vector<PortRef> to_cross = {*truth.origin.local_port};
  while (!to_cross.empty()) {
    const PortRef port = to_cross.back();
    to_cross.pop_back();
    const auto peer = fabric.port(port).peer;
    if (!peer || peer->node == lost || reached.port(port).peer) continue;
    reached.connect(port, *peer);
    if (!fabric.node(peer->node).is_switch()) continue;
    for (const PortRef onward : fabric.ports_of(peer->node)) to_cross.push_back(onward);
  }
  return cables_of(reached);
}

TEST(Faults, NoiseDoesNotChangeTheResult) {
  for (const FakeSubnet::Noise noise : {FakeSubnet::Noise{.lost = 0.05},
                                        {.busy = 0.05},
                                        {.late = 0.05},
                                        {.repeated = 0.2},
                                        {.truncated = 0.05},
                                        {0.05, 0.02, 0.02, 0.05, 0.02}}) {
    for (unsigned seed = 0; seed < 6; ++seed) {
      SCOPED_TRACE(seed);
      FakeSubnet clean(random_fabric(seed).snapshot);
      FakeSubnet noisy(clean.truth, seed);
      noisy.noise = noise;
      const Snapshot expected = sweep(clean, kEverything);
      Snapshot found = sweep(noisy, kEverything);
      found.origin.taken_at = expected.origin.taken_at;
      found.origin.counters_at_ms = expected.origin.counters_at_ms;
      EXPECT_THAT(gaps_of(found), IsEmpty());
      EXPECT_TRUE(found == expected);
    }
  }
}

TEST(Faults, ANodeThatGivesNoUsableAnswerIsNamedAndTheRestIsFound) {
  const std::vector<std::pair<FakeSubnet::Quirks, std::string>> cases = {
      {{.dead = true}, "no reply"},
      {{.always_busy = true}, "it stayed busy"},
      {{.impossible_node_info = true}, "its NodeInfo has invalid values"},
      {{.refused = {0x11}}, "not supported"}};
  for (unsigned seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    const Builder fabric = random_fabric(seed);
    const auto& [quirks, why] = cases[seed % cases.size()];
    const NodeId odd = fabric.id(seed % 3 == 0 ? "h2" : "s1");
    FakeSubnet subnet(fabric.snapshot);
    subnet.quirks[odd] = quirks;
    const Snapshot found = sweep(subnet, kEverything);
    EXPECT_EQ(cables_of(found.fabric), cables_without(fabric.snapshot, odd));
    EXPECT_THAT(gaps_of(found), Contains(HasSubstr("the node beyond the port: " + why)));
    EXPECT_LT(subnet.now().time_since_epoch(), 10s);
  }
}

TEST(Faults, OneIgnoredAttributeCostsOnlyItself) {
  auto tree = fat_tree(8);
  FakeSubnet subnet(tree.snapshot);
  subnet.quirks[tree.id("leaf003")].ignored = {0x15};
  subnet.quirks[tree.id("node00030 mlx5_0")].ignored = {0x10};
  const Snapshot found = sweep(subnet, {});
  EXPECT_EQ(found.fabric.links().size(), 64U);
  EXPECT_THAT(gaps_of(found), Contains("leaf003/8 PortInfo: no reply"));
  EXPECT_THAT(gaps_of(found), Contains(HasSubstr("NodeDescription: no reply")));
}

TEST(Faults, ALinkThatDropsInMidScanNeverCostsTheRest) {
  unsigned noticed = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Builder fabric = random_fabric(seed);
    FakeSubnet subnet(fabric.snapshot);
    const std::size_t before = fabric.snapshot.fabric.links().size();
    subnet.before_request = [&](std::size_t count) {
      if (count == 20 + 4 * seed) subnet.truth = fabric.cut("s1/1").snapshot;
    };
    const Snapshot found = sweep(subnet, {});
    const std::vector<std::string> cables = cables_of(found.fabric);
    // It saw the fabric from before the drop, or from after it, and never a mixture.
    if (cables.size() != before) {
      EXPECT_EQ(cables, cables_without(subnet.truth, std::nullopt));
    }
    if (found.complete()) continue;
    ++noticed;
    EXPECT_THAT(gaps_of(found), Contains(HasSubstr("it went down during the scan")));
  }
  EXPECT_GT(noticed, 5U);
}

TEST(Faults, FlappingLinksNeverMakeOneSwitchTwo) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    const Builder whole = fat_tree(6);
    FakeSubnet subnet(whole.snapshot);
    std::mt19937 random(seed);
    subnet.before_request = [&](std::size_t count) {
      if (count % (1 + seed % 7) != 0) return;
      Builder now = whole;
      for (unsigned i = 0; i <= seed % 8; ++i) {
        if (random() % 2 == 0) now.cut(fmt::format("leaf00{}/{}", 2 + i / 2, 4 + i % 3));
      }
      subnet.truth = now.snapshot;
    };
    const Snapshot found = sweep(subnet, {});
    for (const NodeId id : found.fabric.ids()) {
      ASSERT_EQ(found.fabric.find(found.fabric.node(id).guid), id);
    }
  }
}

TEST(Faults, TwinsThatUseDifferentPortsAreToldApartByTheirNamesOrElseNamedAsADoubt) {
  Builder fabric;
  fabric.add_adapter("local").add_switch("top", 3).add_switch("a", 2).add_switch("b", 2);
  fabric.cable("local/1", "top/1").cable("top/2", "a/1").cable("top/3", "b/2");
  Node& twin = fabric.node("b");
  twin.guid = twin.system_guid = twin.ports[0].guid = fabric.node("a").guid;
  FakeSubnet named(fabric.snapshot);
  EXPECT_EQ(sweep(named, {}).fabric.nodes().size(), 4U);
  twin.description = "a";
  FakeSubnet clones(fabric.snapshot);
  EXPECT_FALSE(sweep(clones, {}).complete());
}

TEST(Faults, NodesWithOneGuidAreToldApartByTheirCables) {
  for (const auto& [a, b] : {std::pair{"node00002 mlx5_0", "node00020 mlx5_0"},
                             {"leaf002", "leaf007"},
                             {"spine001", "spine003"},
                             {"leaf001", "spine002"},
                             {"leaf005", "node00009 mlx5_0"}}) {
    SCOPED_TRACE(a);
    auto tree = fat_tree(8);
    tree.node(b).guid = tree.node(a).guid;
    tree.node(b).system_guid = tree.node(a).system_guid;
    tree.node(b).ports[0].guid = tree.node(a).ports[0].guid;
    FakeSubnet subnet(tree.snapshot);
    const Snapshot found = sweep(subnet, {});
    EXPECT_EQ(cables_of(found.fabric), cables_of(tree.snapshot.fabric));
    EXPECT_THAT(gaps_of(found), ElementsAre(HasSubstr("2 nodes have the GUID"),
                                            HasSubstr("2 nodes have the GUID")));
  }
}

TEST(Faults, ATwinEnteredWhereTheFirstHasAHostIsStillNoticed) {
  Builder fabric;
  fabric.add_adapter("local")
      .add_adapter("host")
      .add_switch("top", 3)
      .add_switch("a", 2)
      .add_switch("b", 2);
  fabric.cable("local/1", "top/1")
      .cable("top/2", "a/1")
      .cable("top/3", "b/2")
      .cable("a/2", "host/1");
  fabric.node("b").guid = fabric.node("a").guid;
  FakeSubnet subnet(fabric.snapshot);
  EXPECT_EQ(cables_of(sweep(subnet, {}).fabric), cables_of(fabric.snapshot.fabric));
}

TEST(Faults, WhatIsBeyond63HopsIsNamed) {
  Builder chain;
  chain.add_adapter("host").add_switch("s1", 2).cable("host/1", "s1/1");
  for (int i = 2; i <= 70; ++i) {
    chain.add_switch(fmt::format("s{}", i), 2)
        .cable(fmt::format("s{}/2", i - 1), fmt::format("s{}/1", i));
  }
  FakeSubnet subnet(chain.snapshot);
  const Snapshot found = sweep(subnet, {});
  EXPECT_EQ(found.fabric.nodes().size(), 64U);
  EXPECT_THAT(gaps_of(found),
              ElementsAre(HasSubstr("s63/2 the node beyond the port: it is more than 63 hops")));
}

}  // namespace
}  // namespace ibwarden::sweep
