#include "ibwarden/sweep/inquiry.hpp"

#include "expectations.hpp"
#include "support/routed.hpp"

namespace ibwarden::sweep {
namespace {

TEST(Inquiry, EachAnswerCostsOneRequestAndComesFromTheRightNode) {
  Builder tree = testing::routed(fat_tree(16));
  testing::set_qos(tree, testing::lanes_modulo(4));
  tree.snapshot.qos->at(tree.ref("spine003/7")).sl_to_vl[2].lanes = testing::lanes_modulo(2);
  FakeSubnet subnet(tree.snapshot);
  const Builder found = swept(subnet);
  const std::size_t before = subnet.requests;

  Inquiry inquiry(subnet, {}, found.snapshot);
  const Lid far = tree.port("node00100 mlx5_0/1").lid;
  EXPECT_EQ(inquiry.output(found.id("spine003"), far), PortNumber{13});
  EXPECT_EQ(inquiry.output(found.id("spine003"), Lid{4000}), kNoRoute);
  inquiry.read_lanes({{found.ref("spine003/7"), PortNumber{2}}, {found.ref("node00100 mlx5_0/1")}});
  EXPECT_EQ(subnet.requests - before, 3U);

  const Snapshot read = std::move(inquiry).finish();
  EXPECT_THAT(read.qos->at(found.ref("spine003/7")).sl_to_vl,
              ElementsAre(SlToVlReading{PortNumber{2}, testing::lanes_modulo(2)}));
  EXPECT_EQ(read.qos->size(), 2U);
  EXPECT_TRUE(read.fabric == found.snapshot.fabric);
}

TEST(Inquiry, ASilentSwitchIsAGapAndNotAMissingRoute) {
  const Builder tree = testing::routed(fat_tree(4));
  FakeSubnet subnet(tree.snapshot);
  const Builder found = swept(subnet);
  subnet.quirks[tree.id("leaf003")].dead = true;
  Inquiry inquiry(subnet, {}, found.snapshot);
  EXPECT_EQ(inquiry.output(found.id("leaf003"), Lid{1}), std::nullopt);
  EXPECT_THAT(gaps_of(inquiry.snapshot()), ElementsAre("leaf003/0 the forwarding table: no reply"));
}

}  // namespace
}  // namespace ibwarden::sweep
