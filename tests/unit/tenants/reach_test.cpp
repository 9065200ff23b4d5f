#include "ibwarden/tenants/reach.hpp"

#include <gmock/gmock.h>

#include <random>

#include "ibwarden/tenants/access.hpp"
#include "support/builder.hpp"
#include "support/key_tables.hpp"

namespace ibwarden::tenants {
namespace {

using ::testing::ElementsAre;
using testing::findings_of;
using ::testing::HasSubstr;
using testing::keys;

// Hosts 1 to 4 are blue, and 5 to 8 red.
class Reach : public ::testing::Test {
 protected:
  Reach() {
    for (unsigned i = 1; i <= 8; ++i) give(i, keys({0x7fff, i <= 4 ? 0x8010U : 0x8020U}));
  }

  PortRef host(unsigned i) const { return tree.ref(fmt::format("node{:05} mlx5_0/1", i)); }
  PortRef switch_port_of(unsigned i) const {
    return tree.snapshot.fabric.port(host(i)).peer.value();
  }
  PortSettings& filter_of(unsigned i) {
    return tree.snapshot.fabric.port(switch_port_of(i)).settings.value();
  }
  void give(unsigned i, PartitionTable table) {
    testing::give_keys(tree.snapshot, host(i), std::move(table));
  }

  Report ask(const char* from, const char* to, std::optional<Expectation> expected = {}) const {
    const Resolver resolver(tree.snapshot.fabric);
    return reach(tree.snapshot, {resolver.host_ports(from), resolver.host_ports(to), expected});
  }
  Report blue_and_red() const { return ask(kBlue, kRed, Expectation::none); }
  Report within_blue() const { return ask(kBlue, kBlue, Expectation::all); }
  static std::uint64_t figure(const Report& report, const char* name) {
    return text::Json(report.summary).at(name).as_unsigned();
  }

  static constexpr const char* kBlue = "node[00001-00004]";
  static constexpr const char* kRed = "node[00005-00008]";
  testing::Builder tree = testing::fat_tree(4);
};

TEST_F(Reach, TenantsThatAreApartPassBothGates) {
  EXPECT_EQ(blue_and_red().exit_status(), 0);
  EXPECT_EQ(figure(blue_and_red(), "pairs"), 16U);
  EXPECT_EQ(within_blue().exit_status(), 0);
  EXPECT_EQ(figure(within_blue(), "reachable"), 12U);
  EXPECT_EQ(ask(kBlue, kRed, Expectation::all).exit_status(), 1);
  EXPECT_THAT(ask("all", "all").tables.at(0).rows.at(1),
              ElementsAre(kBlue, kRed, "16", "no",
                          "they share only 0x7fff (default), both as limited members"));
}

TEST_F(Reach, OneFullMemberOfTheDefaultPartitionBreaksTheGate) {
  give(6, keys({0xffff, 0x8020}));
  const Report report = blue_and_red();
  EXPECT_EQ(report.exit_status(), 1);
  EXPECT_EQ(findings_of(report, "partition.reachable").at(0).message,
            "4 pairs from node[00001-00004] to node00006 can talk through 0x7fff (default)");
}

TEST_F(Reach, APortThatHoldsBothKeysIsAFullMember) {
  give(6, keys({0x7fff, 0xffff}));
  EXPECT_EQ(figure(blue_and_red(), "reachable"), 4U);
}

TEST_F(Reach, WhatWasNotSeenNeverPasses) {
  EXPECT_EQ(ask("node[00001-00004,00099]", kRed, Expectation::none).exit_status(), 3);
  tree.snapshot.fabric.port(host(5)).state = PortState::init;
  EXPECT_EQ(blue_and_red().exit_status(), 3);
  tree.snapshot.partitions->erase(host(2));
  EXPECT_EQ(figure(within_blue(), "unknown"), 6U);
  EXPECT_EQ(within_blue().verdict, Verdict::inconclusive);
  EXPECT_THAT(testing::places_of(within_blue().findings.at(0)), ElementsAre("node00002 mlx5_0/1"));
  tree.snapshot.partitions.reset();
  EXPECT_THAT(testing::error_of([&] { blue_and_red(); }), HasSubstr("holds no P_Key tables"));
}

TEST_F(Reach, ASwitchPortStopsAPartitionOnlyIfItDropsItBothWays) {
  (*tree.snapshot.partitions)[switch_port_of(2)] = keys({0x7fff});
  EXPECT_THAT(findings_of(within_blue(), "partition.unreachable").at(0).message,
              HasSubstr("a switch port drops the packets of 0x0010"));
  EXPECT_EQ(ask("node00002", "node00001", Expectation::none).exit_status(), 0);
  filter_of(2).enforced_directions = Enforcement::in;
  EXPECT_EQ(ask("node00002", "node00001", Expectation::none).exit_status(), 3);
  EXPECT_EQ(within_blue().exit_status(), 3);
  filter_of(2).enforces_partitions = false;
  EXPECT_EQ(within_blue().exit_status(), 0);
}

TEST_F(Reach, SaysWhenOnlyTheAdaptersKeepTenantsApart) {
  filter_of(5).enforces_partitions = false;
  EXPECT_EQ(findings_of(blue_and_red(), "partition.unenforced").at(0).severity, Severity::warning);
}

TEST_F(Reach, AFilterBetweenSwitchesLeavesTalkingInDoubt) {
  tree.port("spine001/1").settings.value().enforces_partitions = true;
  EXPECT_EQ(within_blue().exit_status(), 3);
  EXPECT_EQ(blue_and_red().exit_status(), 0);
}

TEST_F(Reach, OnePortIsNoPair) {
  EXPECT_THAT(testing::error_of([&] { ask("node00001", "node00001", Expectation::none); }),
              HasSubstr("no pair"));
}

TEST_F(Reach, CountsAsPairByPairDoes) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 200; ++round) {
    for (unsigned i = 1; i <= 8; ++i) {
      PartitionTable table;
      for (const unsigned partition : {1U, 2U, 0x7fffU}) {
        if (random() % 3 != 0) table.push_back(key_of(partition, random() % 3 == 0));
      }
      give(i, table);
    }
    std::uint64_t expected = 0;
    for (unsigned a = 1; a <= 6; ++a) {
      for (unsigned b = 4; b <= 8; ++b) {
        const auto& tables = tree.snapshot.partitions.value();
        const bool talk = std::ranges::any_of(tables.at(host(a)), [&](PartitionKey one) {
          return std::ranges::any_of(tables.at(host(b)), [&](PartitionKey other) {
            return (number(one) ^ number(other)) % 0x8000 == 0 &&
                   (number(one) | number(other)) >= 0x8000;
          });
        });
        if (a != b && talk) ++expected;
      }
    }
    const Report report = ask("node[00001-00006]", "node[00004-00008]");
    ASSERT_EQ(figure(report, "pairs"), 27U);
    ASSERT_EQ(figure(report, "reachable"), expected) << round;
  }
}

TEST_F(Reach, ListsPartitionsByHostWithTheirNames) {
  give(2, keys({0x7fff, 0x0020}));
  tree.node("node00002 mlx5_0").description = "node00001 mlx5_1";
  PartitionNames names;
  names.add(0x20, "red");
  EXPECT_THAT(partition_table(tree.snapshot, tree.snapshot.fabric.ids(), names).rows,
              ElementsAre(ElementsAre("0x0010", "-", "node[00003-00004],node00001:mlx5_0", "-"),
                          ElementsAre("0x0020", "red", kRed, "node00001:mlx5_1"),
                          ElementsAre("0x7fff", "default", "-", "node[00001,00003-00008]")));
}

}  // namespace
}  // namespace ibwarden::tenants
