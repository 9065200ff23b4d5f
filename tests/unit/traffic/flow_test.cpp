#include <gmock/gmock.h>

#include <filesystem>

#include "ibwarden/os/files.hpp"
#include "ibwarden/traffic/measure.hpp"
#include "layout.hpp"
#include "machine.hpp"
#include "support/builder.hpp"

namespace ibwarden::traffic {
namespace {

using testing::error_of;
using ::testing::HasSubstr;

// The null device completes only what is signalled, so a miscounted batch shows in the total.
TEST(Transmit, EveryMessageCompletesHoweverTheyAreChainedAndSignalled) {
  const Device device({});
  for (const std::uint32_t chain : {0, 1, 3, 16}) {
    for (const std::uint32_t signal_every : {0, 1, 5, 16}) {
      Endpoint end(device,
                   {.queue_pairs = 2, .depth = 16, .chain = chain, .signal_every = signal_every});
      end.connect(end.address());
      for (const std::uint64_t messages : {1, 15, 16, 101}) {
        EXPECT_EQ(transmit(end, {64, messages}, [] {}).messages, 2 * messages)
            << chain << " " << signal_every;
      }
    }
  }
}

TEST(Transmit, ACheckedReadNoticesThatNoDataArrived) {
  const Device device({});
  Endpoint end(
      device,
      {.operation = Operation::read, .size = 64, .depth = 2, .receive_depth = 2, .checked = true});
  end.connect(end.address());
  EXPECT_THAT(error_of([&] { transmit(end, {64, 1}, [] {}); }), HasSubstr("corrupt: byte 0 of 64"));
}

TEST(Endpoint, WhatTheAdapterCannotDoIsNamed) {
  const Device device({});
  EXPECT_THAT(error_of([&] { Endpoint(device, {.reads_in_flight = 17}); }),
              HasSubstr("null0 allows at most 16 outstanding reads"));
  EXPECT_THAT(error_of([&] { Endpoint(device, {Operation::send, Transport::ud, 4097}); }),
              HasSubstr("4,096 bytes in a UD message"));
}

TEST(Pattern, StaleAndShiftedPayloadsDiffer) {
  std::array<std::byte, 4096> bytes{};
  fill_pattern(bytes, 7);
  EXPECT_NO_THROW(check_pattern(bytes, 7));
  EXPECT_THROW(check_pattern(bytes, 7 + 256), Fault);
  EXPECT_THROW(check_pattern(std::span(bytes).subspan(1024), 7), Fault);
}

TEST(Sysfs, GivesTheTypeAndInterfaceOfAGid) {
  const os::ScratchFolder sysfs;
  const std::string folder = sysfs / "class/infiniband/mlx5_0/ports/1/gid_attrs/";
  for (const char* name : {"types", "ndevs"}) std::filesystem::create_directories(folder + name);
  os::replace_file(folder + "types/2", "IB/RoCE v1\n");
  os::replace_file(folder + "types/3", "RoCE v2\n");
  os::replace_file(folder + "ndevs/3", "eth2\n");
  const auto gid = [&](unsigned at) {
    return gid_attributes_in_sysfs({"mlx5_0"}, at, sysfs.path());
  };
  EXPECT_FALSE(gid(2).is_roce_v2);
  EXPECT_EQ(gid(2).interface, "");
  EXPECT_TRUE(gid(3).is_roce_v2);
  EXPECT_EQ(gid(3).interface, "eth2");
}

TEST(Sysfs, GivesRatesAfterLineCodingAndCountersInBytes) {
  const os::ScratchFolder sysfs;
  const std::string folder = sysfs / "class/infiniband/mlx5_0/ports/1/";
  std::filesystem::create_directories(folder + "counters");
  os::replace_file(folder + "rate", "40 Gb/sec (4X QDR)\n");
  os::replace_file(folder + "counters/port_xmit_data", "10\n");
  os::replace_file(folder + "counters/port_rcv_data", "20\n");
  EXPECT_EQ(rate_in_sysfs({"mlx5_0"}, "", sysfs.path()), 32e9);
  EXPECT_EQ(traffic_in_sysfs({"mlx5_0"}, "", sysfs.path()).rdma.value().received, 80);
  EXPECT_FALSE(traffic_in_sysfs({"mlx5_1"}, "", sysfs.path()).rdma);
  os::replace_file(folder + "counters/port_xmit_data", "4294967295\n");
  EXPECT_FALSE(traffic_in_sysfs({"mlx5_0"}, "", sysfs.path()).rdma);
}

TEST(Sysfs, FindsTheMembersOfABondUnderAVlan) {
  const os::ScratchFolder sysfs;
  for (const char* folder : {"vlan/lower_bond0", "bond0/bonding", "bond0/lower_a", "bond0/lower_b",
                             "a", "b", "plain/lower_a"}) {
    std::filesystem::create_directories(sysfs / "class/net/" + folder);
  }
  os::replace_file(sysfs / "class/net/a/speed", "100000\n");
  os::replace_file(sysfs / "class/net/b/speed", "-1\n");
  EXPECT_EQ(bond_member_rate("vlan", sysfs.path()), 100e9);
  EXPECT_EQ(bond_member_rate("plain", sysfs.path()), std::nullopt);
}

TEST(Sysfs, GivesLossesAndAForcedTrafficClassOnlyWhereTheDriverHasThem) {
  const os::ScratchFolder sysfs;
  const std::string folder = sysfs / "class/infiniband/mlx5_0/";
  std::filesystem::create_directories(folder + "ports/1/hw_counters");
  std::filesystem::create_directories(folder + "tc/1");
  EXPECT_EQ(traffic_in_sysfs({"mlx5_0"}, "", sysfs.path()).losses, std::nullopt);
  os::replace_file(folder + "ports/1/hw_counters/packet_seq_err", "3\n");
  os::replace_file(folder + "ports/1/hw_counters/local_ack_timeout_err", "4\n");
  EXPECT_EQ(traffic_in_sysfs({"mlx5_0"}, "", sysfs.path()).losses, 7);

  os::replace_file(folder + "tc/1/traffic_class", "tclass=16,dst_ip=10.0.0.1\n");
  EXPECT_EQ(forced_class_in_sysfs({"mlx5_0"}, sysfs.path()), std::nullopt);
  os::replace_file(folder + "tc/1/traffic_class", "Global tclass=106\n");
  EXPECT_EQ(forced_class_in_sysfs({"mlx5_0"}, sysfs.path()), 106);
}

}  // namespace
}  // namespace ibwarden::traffic
