#include "expectations.hpp"
#include "ibwarden/os/files.hpp"

namespace ibwarden::sweep {
namespace {

// Gives each port a key of its own, and writes OpenSM's cache files.
void lock_every_port(FakeSubnet& subnet, const os::ScratchFolder& cache) {
  const Fabric& fabric = subnet.truth.fabric;
  const auto guid_at = [&](PortRef port) {
    return fabric.node(port.node).addressed_port(port.port).guid;
  };
  std::string keys;
  std::string neighbours;
  for (const Link& link : fabric.links()) {
    for (const auto& [here, there] : {std::pair(link.a, link.b), std::pair(link.b, link.a)}) {
      const std::uint64_t key = subnet.m_keys[guid_at(here)] = ~number(guid_at(here));
      keys += fmt::format("{} {:#018x}\n\n", guid_at(here), key);
      neighbours +=
          fmt::format("{}:{} {}:{}\n\n", guid_at(here), here.port, guid_at(there), there.port);
    }
  }
  os::replace_file(cache / "guid2mkey", keys);
  os::replace_file(cache / "neighbors", neighbours);
}

TEST(Keys, AFileIsFollowedAndABadOneChangesNothing) {
  const os::ScratchFolder cache;
  os::replace_file(cache / "guid2mkey", "0x1 0xa\n");
  Keys keys = read_keys(cache / "guid2mkey");
  unsigned complaints = 0;
  const KeyRenewal renew =
      follow_keys(cache / "guid2mkey", std::nullopt, [&](const std::string&) { ++complaints; });
  EXPECT_FALSE(renew(keys));
  os::replace_file(cache / "guid2mkey", "");
  EXPECT_FALSE(renew(keys));
  EXPECT_FALSE(renew(keys));
  EXPECT_EQ(std::pair(complaints, keys.of(Guid{1})), std::pair(1U, std::uint64_t{0xa}));
  os::replace_file(cache / "guid2mkey", "0x1 0xb\n");
  EXPECT_TRUE(renew(keys));
  EXPECT_EQ(keys.of(Guid{1}), 0xb);
  EXPECT_TRUE(follow_keys(cache / "guid2mkey", 0xc, {})(keys));
  EXPECT_EQ(keys.of(Guid{2}), 0xc);
}

TEST(Keys, EachPortGetsItsOwnKeyAndNoWrongOneIsTried) {
  const os::ScratchFolder cache;
  FakeSubnet subnet(random_fabric(3).snapshot);
  lock_every_port(subnet, cache);
  const Snapshot found =
      sweep(subnet, {.qos = QosDepth::diagonal, .keys = read_keys(cache / "guid2mkey")});
  EXPECT_EQ(cables_of(found.fabric), cables_of(subnet.truth.fabric));
  EXPECT_EQ(subnet.key_violations, 0U);
}

TEST(Keys, AWrongKeyIsAGap) {
  auto tree = fat_tree(4);
  FakeSubnet subnet(tree.snapshot);
  subnet.m_keys[tree.port("node00004 mlx5_0/1").guid] = 7;
  EXPECT_THAT(gaps_of(sweep(subnet, {})),
              ElementsAre("leaf002/2 the node beyond the port: no reply"));
  EXPECT_THAT(gaps_of(sweep(subnet, {.keys = {.common = 7}})), IsEmpty());

  subnet.m_keys[subnet.local_port().guid] = 7;
  EXPECT_THAT(gaps_of(sweep(subnet, {})), ElementsAre("the local port: no reply"));
}

TEST(Keys, AnErrorNeverQuotesTheFile) {
  const os::ScratchFolder cache;
  os::replace_file(cache / "guid2mkey", "0x1 0x5ec2e7\n0x2 0x5ec2e7!\n");
  const std::string error = testing::error_of([&] { read_keys(cache / "guid2mkey"); });
  EXPECT_THAT(error, HasSubstr("guid2mkey:2: the line is not"));
  EXPECT_THAT(error, ::testing::Not(HasSubstr("5ec2e7")));
}

}  // namespace
}  // namespace ibwarden::sweep
