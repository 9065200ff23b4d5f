#include "ibwarden/audit/managers.hpp"

#include <gmock/gmock.h>

#include "support/builder.hpp"

namespace ibwarden::audit {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class Managers : public ::testing::Test {
 protected:
  Managers() { fabric.snapshot.managers.emplace(); }

  void claim(std::string_view port) {
    fabric.port(port).settings.value().capabilities |= number(Capability::is_sm);
  }

  void run(std::string_view port, ManagerState state, std::uint8_t priority = 0) {
    claim(port);
    fabric.snapshot.managers->push_back(
        {fabric.ref(port), fabric.port(port).guid, state, priority});
  }

  Report checked() const {
    Report report;
    check_managers(fabric.snapshot, report);
    return report;
  }

  std::vector<std::string> found() const {
    std::vector<std::string> lines;
    for (const Finding& finding : checked().findings) {
      lines.push_back(to_string(finding.severity) + " " + finding.rule);
    }
    return lines;
  }

  testing::Builder fabric = testing::fat_tree(4);
};

TEST_F(Managers, NoneThenOneThenAPairThenTwoMasters) {
  EXPECT_THAT(found(), ElementsAre("error sm.none"));
  run("node00001 mlx5_0/1", ManagerState::master);
  EXPECT_THAT(found(), ElementsAre("warning sm.no-standby"));
  run("node00002 mlx5_0/1", ManagerState::standby);
  EXPECT_THAT(found(), IsEmpty());
  run("node00003 mlx5_0/1", ManagerState::master);
  EXPECT_THAT(found(), ElementsAre("error sm.split"));
}

TEST_F(Managers, AStandbyAloneIsNoMaster) {
  run("node00002 mlx5_0/1", ManagerState::standby);
  EXPECT_THAT(checked().findings.at(0).message, HasSubstr("node00002 mlx5_0 has not taken over"));
}

TEST_F(Managers, OnlyAnAnsweringStandbyOnAnotherHostCounts) {
  run("node00001 mlx5_0/1", ManagerState::master);
  run("node00002 mlx5_0/1", ManagerState::not_active);
  claim("node00003 mlx5_0/1");
  run("node00004 mlx5_0/1", ManagerState::standby);
  fabric.node("node00004 mlx5_0").description = "node00001 mlx5_1";
  EXPECT_THAT(found(), ElementsAre("warning sm.no-standby"));
  EXPECT_THAT(silent_managers(fabric.snapshot), ElementsAre(fabric.ref("node00003 mlx5_0/1")));
}

TEST_F(Managers, TheHigherPriorityWinsAndThenTheLowerGuid) {
  run("node00003 mlx5_0/1", ManagerState::standby, 1);
  run("node00002 mlx5_0/1", ManagerState::standby, 1);
  run("node00004 mlx5_0/1", ManagerState::standby, 2);
  const auto order = managers_in(fabric.snapshot, ManagerState::standby);
  EXPECT_EQ(order.at(0).port, fabric.ref("node00004 mlx5_0/1"));
  EXPECT_LT(order.at(1).guid, order.at(2).guid);
}

TEST_F(Managers, OneInASwitchIsAWarningOnlyBesideOneOnAHost) {
  run("spine001/0", ManagerState::master);
  run("spine002/0", ManagerState::standby);
  EXPECT_THAT(found(), ElementsAre("info sm.embedded"));
  run("node00001 mlx5_0/1", ManagerState::standby);
  EXPECT_THAT(found(), ElementsAre("warning sm.embedded"));
}

TEST_F(Managers, NothingIsCalledMissingThatMayNotHaveBeenSeen) {
  fabric.port("node00002 mlx5_0/1").settings.reset();
  EXPECT_THAT(found(), IsEmpty());
  EXPECT_EQ(checked().not_checked.size(), 1U);
  fabric.snapshot.managers.reset();
  EXPECT_EQ(checked().not_checked.at(0).what, "subnet managers");
}

}  // namespace
}  // namespace ibwarden::audit
