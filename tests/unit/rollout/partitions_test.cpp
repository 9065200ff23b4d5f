#include <gmock/gmock.h>

#include "fake_site.hpp"
#include "ibwarden/tenants/access.hpp"

namespace ibwarden::rollout {
namespace {

class PartitionRollout : public ::testing::Test, protected FakeSite {
 protected:
  Report apply_tenants(const std::string& blue, const std::string& more = "") {
    put(scratch / "site.yaml",
        fmt::format("{}partitions:\n- {{name: default, full: [self], ipoib: true}}\n"
                    "- {{name: blue, pkey: 0x10, full: [{}]{}}}\n",
                    kPolicy, blue, more));
    return apply(qos::read_policy(scratch / "site.yaml"), options, controls());
  }
  bool is_blue(const std::string& host) const {
    return key_in(*key_table_at(tree.snapshot, tree.ref(host + " mlx5_0/1")), 0x10).has_value();
  }
  std::string partitions_of(std::size_t manager) const {
    return managers.at(manager).files()["partitions.conf"];
  }
};

TEST_F(PartitionRollout, ThePlanSaysWhoGainsAndLosesAndChangesNothing) {
  ASSERT_EQ(apply_tenants("node00005").exit_status(), 0);
  std::filesystem::remove(scratch / "site.bindings.json");
  options.confirmed = false;
  const Report plan = apply_tenants("node00007");
  using ::testing::ElementsAre;
  EXPECT_THAT(plan.tables.back().rows,
              ElementsAre(ElementsAre("0x0010 (blue)", "join as full members", "node00007"),
                          ElementsAre("0x0010 (blue)", "leave the partition", "node00005")));
  EXPECT_TRUE(is_blue("node00005"));
  EXPECT_FALSE(std::filesystem::exists(scratch / "site.bindings.json"));
}

TEST_F(PartitionRollout, AFailedOneGivesTheOldMembersBack) {
  for (const char* start : {"qos TRUE\n", ""}) {
    put(managers[0].conf(), start);
    managers[0].kept.clear();
    put(managers[0].folder + "/partitions.conf",
        fmt::format("blue=0x10: {}=full;\n", tree.port("node00005 mlx5_0/1").guid));
    reload(managers[0]);
    const std::string before = partitions_of(0);
    // One port refuses its new key.
    before_reading = [&] {
      std::erase(tree.snapshot.partitions.value()[tree.ref("node00007 mlx5_0/1")],
                 key_of(0x10, true));
    };
    const Report report = apply_tenants("node00007");
    EXPECT_EQ(report.verdict, Verdict::fail);
    EXPECT_EQ(testing::findings_of(report, "qos.rolled-back").size(), 1U) << start;
    EXPECT_EQ(partitions_of(0), before);
    EXPECT_TRUE(is_blue("node00005"));
  }
}

TEST_F(PartitionRollout, APolicyWithoutPartitionsLeavesThemAndSoDoesItsRollback) {
  ASSERT_EQ(apply_tenants("node00005").exit_status(), 0);
  const std::string file = partitions_of(0);
  ASSERT_EQ(apply_policy("classes: [{name: a, sl: 0}, {name: b, sl: 2}]\n").exit_status(), 0);
  EXPECT_EQ(partitions_of(0), file);
  ASSERT_EQ(roll_back_to().exit_status(), 0);
  EXPECT_EQ(partitions_of(0), file);
}

TEST_F(PartitionRollout, AStandbyWithoutABackupGetsTheMastersEarlierPartitions) {
  put(managers[0].conf(), "qos TRUE\nsm_priority 9\n");
  reload(managers[0]);
  ASSERT_EQ(apply_tenants("node00005").exit_status(), 0);
  const std::string first = partitions_of(0);
  ASSERT_EQ(apply_tenants("node00007").exit_status(), 0);
  add_manager("node00007", "qos TRUE\n");
  ASSERT_EQ(roll_back_to().exit_status(), 0);
  EXPECT_EQ(partitions_of(1), first);
}

TEST_F(PartitionRollout, NoReloadOpensTheFabricThroughTheSitesFile) {
  ASSERT_EQ(apply_tenants("node00005").exit_status(), 0);
  const std::string path = managers[0].folder + "/partitions.conf";
  const int before = reloads;
  put(path, partitions_of(0) + "green=0x30: 0xg=full;\n");
  EXPECT_THAT(testing::error_of([&] { apply_policy(); }),
              ::testing::HasSubstr("OpenSM discards it"));
  std::filesystem::remove(path);
  EXPECT_THAT(testing::error_of([&] { apply_policy(); }),
              ::testing::HasSubstr("would let all hosts talk"));
  EXPECT_EQ(reloads, before);
  put(path, "Default=0x7fff, ipoib: ALL=full;\n");
  EXPECT_EQ(testing::findings_of(apply_policy(), "partition.drift").at(0).severity,
            Severity::warning);
}

TEST_F(PartitionRollout, WarnsOfAStandbyWithOtherPartitions) {
  put(managers[0].conf(), "qos TRUE\nsm_priority 9\n");
  reload(managers[0]);
  ASSERT_EQ(apply_tenants("node00005").exit_status(), 0);
  add_manager("node00007", "qos TRUE\n");
  EXPECT_THAT(testing::findings_of(apply_policy(), "qos.standby-files").at(0).message,
              ::testing::HasSubstr("other partitions if it took over: there is no such file"));
}

TEST_F(PartitionRollout, ACopiedPolicyKeepsTheBindingsOfTheFileInUse) {
  ASSERT_EQ(apply_tenants("node00005").exit_status(), 0);
  const std::string file = partitions_of(0);
  std::filesystem::remove(scratch / "site.bindings.json");
  std::swap(tree.node("node00005 mlx5_0").description, tree.node("node00007 mlx5_0").description);
  EXPECT_EQ(testing::findings_of(apply_tenants("node00005"), "partition.unaccepted").size(), 1U);
  EXPECT_EQ(partitions_of(0), file);
  EXPECT_TRUE(std::filesystem::exists(scratch / "site.bindings.json"));
}

TEST_F(PartitionRollout, ASighupThatOpenSmMissedIsSentAgain) {
  on_reload = [&, missed = false](FakeManager& manager) mutable {
    return std::exchange(missed, true) ? reload(manager) : 0;
  };
  EXPECT_EQ(apply_tenants("node00005").exit_status(), 0);
  EXPECT_TRUE(is_blue("node00005"));
}

TEST_F(PartitionRollout, ABroadcastGroupChangesOnlyAtARestart) {
  ASSERT_EQ(apply_tenants("node00005", ", ipoib: true").exit_status(), 0);
  EXPECT_THAT(testing::error_of([&] { apply_tenants("node00005", ", ipoib: true, class: b"); }),
              ::testing::HasSubstr("broadcast group in 0x0010 (blue)"));
}

TEST_F(PartitionRollout, AReloadCommandThatLeavesTheOldBroadcastGroupIsNoPass) {
  ASSERT_EQ(apply_tenants("node00005", ", ipoib: true").exit_status(), 0);
  const auto make_group = [&] {
    tree.snapshot.broadcast_groups =
        std::vector{managers[0].running.partitions.find(0x10)->broadcast.value()};
  };
  make_group();
  options.reload_with = "a reload, and no restart";
  EXPECT_EQ(apply_tenants("node00005", ", ipoib: true, class: b").exit_status(), 1);
  on_reload = [&](FakeManager& one) {
    reload(one);
    make_group();
    return 0;
  };
  EXPECT_EQ(apply_tenants("node00005", ", ipoib: true, class: b").exit_status(), 0);
}

TEST_F(PartitionRollout, YesDoesNotAcceptANewGuid) {
  ASSERT_EQ(apply_tenants("node00005").exit_status(), 0);
  tree.node("node00007 mlx5_0").description = "node00005 mlx5_1";
  const PortRef port = tree.ref("node00005 mlx5_1/1");
  const Report report = apply_tenants("node00005");
  EXPECT_EQ(testing::findings_of(report, "partition.unaccepted").size(), 1U);
  EXPECT_FALSE(key_in(tree.snapshot.partitions.value().at(port), 0x10));
  options.accepted = {tree.snapshot.fabric.port(port).guid};
  ASSERT_EQ(apply_tenants("node00005").exit_status(), 0);
  EXPECT_TRUE(key_in(tree.snapshot.partitions.value().at(port), 0x10));
}

}  // namespace
}  // namespace ibwarden::rollout
