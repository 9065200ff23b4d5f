#include <gmock/gmock.h>

#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/fabric/select.hpp"
#include "ibwarden/fabric/tiers.hpp"
#include "support/builder.hpp"

namespace ibwarden {
namespace {

using testing::error_of;
using testing::fat_tree;
using ::testing::HasSubstr;

TEST(Rate, TheDataRateLeavesOutLineCoding) {
  EXPECT_EQ(with_bit_rate(*parse_rate("4xQDR")), "4xQDR (32 Gb/s)");
  EXPECT_EQ(with_bit_rate(*parse_rate("4xfdr10")), "4xFDR10 (40 Gb/s)");
  EXPECT_EQ(with_bit_rate(*parse_rate("12xXDR")), "12xXDR (2400 Gb/s)");
  EXPECT_EQ(parse_rate("4x???"), (LinkRate{Width::x4, Speed::unknown}));
  EXPECT_EQ(parse_rate("4xED"), std::nullopt);
}

TEST(Tiers, AnAggregationNodeDoesNotMakeASpineALeaf) {
  auto tree = fat_tree(4);
  tree.add_switch("top", 2).cut("leaf004/3").cable("top/1", "spine001/4");
  tree.add_adapter("Mellanox Technologies Aggregation Node")
      .cable("Mellanox Technologies Aggregation Node/1", "top/2");
  const Tiers tiers(tree.snapshot.fabric);
  EXPECT_EQ(tiers.of(tree.id("node00001 mlx5_0")), 0U);
  EXPECT_EQ(tiers.of(tree.id("leaf001")), 1U);
  EXPECT_EQ(tiers.of(tree.id("spine001")), 2U);
  EXPECT_EQ(tiers.of(tree.id("top")), 1U);
}

TEST(Lids, RangesOverlapThroughTheirLmc) {
  auto tree = fat_tree(4);
  tree.port("node00001 mlx5_0/1").lid = Lid{100};
  tree.port("node00001 mlx5_0/1").lmc = 2;
  tree.port("node00002 mlx5_0/1").lid = Lid{104};
  EXPECT_TRUE(shared_lids(tree.snapshot.fabric).empty());
  tree.port("node00002 mlx5_0/1").lid = Lid{103};
  ASSERT_EQ(shared_lids(tree.snapshot.fabric).size(), 1U);
  EXPECT_EQ(shared_lids(tree.snapshot.fabric)[0].lid, Lid{103});
}

TEST(Select, ANodeIsFoundByNameHostGuidOrLid) {
  auto tree = fat_tree(4);
  const Fabric& fabric = tree.snapshot.fabric;
  const NodeId wanted = tree.id("node00003 mlx5_0");
  const Port& port = tree.port("node00003 mlx5_0/1");
  for (const std::string& words : {std::string("NODE00003"), to_string(port.guid),
                                   to_string(port.lid), std::string("*3 mlx5_0")}) {
    EXPECT_EQ(select_node(fabric, words), wanted) << words;
  }
  const PortRef uplink = tree.ref("leaf002/3");
  tree.node("leaf002").description = "MF0;rack2:MQM8700/U1";
  EXPECT_EQ(select_port(fabric, "rack2/3"), uplink);
  EXPECT_THAT(error_of([&] { select_node(fabric, "spine*"); }), HasSubstr("matches 2 nodes"));
  EXPECT_THAT(error_of([&] { select_port(fabric, "rack2/5"); }), HasSubstr("from 1 to 4"));
}

TEST(Report, IncompleteWinsAndInformationIsNoFault) {
  Report report;
  report.add({"a.b", Severity::info}, {}, "");
  EXPECT_EQ(report.exit_status(), 0);
  report.add({"a.b", Severity::warning}, {}, "");
  EXPECT_EQ(report.exit_status(), 1);
  report.verdict = Verdict::pass;
  EXPECT_EQ(report.exit_status(), 0);
  report.complete = false;
  EXPECT_EQ(report.exit_status(), 3);
}

}  // namespace
}  // namespace ibwarden
