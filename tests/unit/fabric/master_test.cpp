#include "ibwarden/fabric/master.hpp"

#include <gtest/gtest.h>

#include "support/builder.hpp"

namespace ibwarden {
namespace {

TEST(Master, IsFoundByAnyOfItsLidsWhenTheManagersWereNotAsked) {
  testing::Builder tree = testing::fat_tree(4);
  EXPECT_EQ(master_of(tree.snapshot), std::nullopt);
  tree.port("node00005 mlx5_0/1").lid = Lid{100};
  tree.port("node00005 mlx5_0/1").lmc = 2;
  tree.port("node00001 mlx5_0/1").settings->sm_lid = Lid{103};
  EXPECT_EQ(master_of(tree.snapshot), tree.ref("node00005 mlx5_0/1"));
}

TEST(Master, IsTheOneThatSaysSoAndOfTwoTheOneThatTheLocalPortObeys) {
  testing::Builder tree = testing::fat_tree(4);
  const PortRef obeyed = tree.ref("spine001/0");
  const PortRef other = tree.ref("node00005 mlx5_0/1");
  tree.port("node00001 mlx5_0/1").settings->sm_lid = tree.snapshot.fabric.lid(obeyed);
  tree.snapshot.managers = {{.port = other, .state = ManagerState::master}};
  EXPECT_EQ(master_of(tree.snapshot), other);
  tree.snapshot.managers->push_back({.port = obeyed, .state = ManagerState::master});
  EXPECT_EQ(sole_master(tree.snapshot), std::nullopt);
  EXPECT_EQ(master_of(tree.snapshot), obeyed);
}

}  // namespace
}  // namespace ibwarden
