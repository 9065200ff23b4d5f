#include "ibwarden/fabric/select.hpp"

#include <gmock/gmock.h>

#include "ibwarden/os/error.hpp"
#include "support/builder.hpp"

namespace ibwarden {
namespace {

using ::testing::ElementsAre;

class Names : public ::testing::Test {
 protected:
  Names() {
    Fabric& fabric = tree.snapshot.fabric;
    fabric.node(tree.ref("node00002 mlx5_0/1").node).description = "node00001 mlx5_1";
    fabric.node(tree.ref("node00004 mlx5_0/1").node).description = "gpu[1-2] HCA-1";
  }

  std::vector<std::string> found(std::string_view words) const {
    const Fabric& fabric = tree.snapshot.fabric;
    std::vector<std::string> names;
    for (const Match& match : Resolver(fabric).find(words).found) {
      names.push_back(fabric.node(match.node).name());
      if (match.port) names.back() += fmt::format("/{}", number(*match.port));
    }
    return names;
  }

  testing::Builder tree = testing::fat_tree(4);
};

TEST_F(Names, AHostIsAllItsAdaptersUntilADeviceIsGiven) {
  EXPECT_THAT(found("NODE00001"), ElementsAre("node00001 mlx5_0", "node00001 mlx5_1"));
  EXPECT_THAT(found("me@node00001:mlx5_1:1"), ElementsAre("node00001 mlx5_1/1"));
  EXPECT_THAT(found("node00001 mlx5_1/1"), ElementsAre("node00001 mlx5_1/1"));
  EXPECT_THAT(found("node00001:mlx5_2"), ElementsAre());
  EXPECT_THROW(Resolver(tree.snapshot.fabric).node("node00001"), Error);
}

TEST_F(Names, ANameWinsOverAListAndAListOverAGlob) {
  EXPECT_THAT(found("gpu[1-2] HCA-1"), ElementsAre("gpu[1-2] HCA-1"));
  EXPECT_THAT(found("leaf[001,003-004]"), ElementsAre("leaf001", "leaf003", "leaf004"));
  EXPECT_THAT(found("spine*/2"), ElementsAre("spine001/2", "spine002/2"));
}

TEST_F(Names, WhatAListNamesInVainIsHandedBack) {
  const HostPorts hosts = Resolver(tree.snapshot.fabric).host_ports("node[00007-00009],leaf001");
  EXPECT_THAT(hosts.ports,
              ElementsAre(tree.ref("node00007 mlx5_0/1"), tree.ref("node00008 mlx5_0/1")));
  EXPECT_THAT(hosts.missing, ElementsAre("node00009", "leaf001"));
}

TEST_F(Names, AListOfMillionsIsRefused) { EXPECT_THROW(found("n[1-9999]x[1-9999]"), Error); }

}  // namespace
}  // namespace ibwarden
