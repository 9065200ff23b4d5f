#include "ibwarden/monitor/watched_port.hpp"

#include <gtest/gtest.h>

#include "support/builder.hpp"
#include "support/fake_subnet.hpp"

namespace ibwarden::monitor {
namespace {

TEST(WatchedPort, FollowsKeysThatRotateBetweenSweepsOrDuringOne) {
  auto owned = std::make_unique<testing::FakeSubnet>(testing::fat_tree(4).snapshot);
  testing::FakeSubnet& subnet = *owned;
  std::uint64_t in_file = 0;
  const auto rotate = [&] {
    ++in_file;
    for (const Node& node : subnet.truth.fabric.nodes()) {
      for (const Port& port : node.ports) subnet.m_keys[port.guid] = in_file;
    }
  };
  WatchedPort port(std::move(owned), {}, [&](sweep::Keys& keys) {
    return std::exchange(keys.common, in_file) != in_file;
  });
  ASSERT_TRUE(port.sweep({}).complete());
  rotate();
  ASSERT_TRUE(port.sweep({}).complete());
  EXPECT_EQ(subnet.key_violations, 0);
  subnet.before_request = [&, midway = subnet.requests + 20](std::size_t sent) {
    if (sent == midway) rotate();
  };
  EXPECT_TRUE(port.sweep({}).complete());
  EXPECT_NE(subnet.key_violations, 0);
}

}  // namespace
}  // namespace ibwarden::monitor
