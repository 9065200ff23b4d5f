#include "ibwarden/sm/status.hpp"

#include "managed_subnet.hpp"

namespace ibwarden::sm {
namespace {

class Status : public ManagedSubnet {
 protected:
  Report look() {
    const Snapshot snapshot = connection.find_managers();
    return status(snapshot, sweep::read_liveness(connection, snapshot, 12s), {});
  }
};

TEST_F(Status, AWorkingMasterWithAStandbyIsClean) { EXPECT_TRUE(look().findings.empty()); }

TEST_F(Status, AMasterWhoseActivityCountHasStoppedIsStalled) {
  managers_work = false;
  EXPECT_THAT(testing::places_of(testing::findings_of(look(), "sm.stalled").at(0)),
              ::testing::Contains("node00003 mlx5_0/1"));
}

TEST_F(Status, ASilentSaIsAnError) {
  serving.reset();
  EXPECT_EQ(errors_of(look()), "sm.sa-silent");
}

TEST_F(Status, AnOnlyMasterThatDoesNotAnswerIsOneFinding) {
  stop(standby);
  subnet.quirks[master.node].ignored = {0x20};
  const Report report = look();
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_EQ(report.findings[0].rule, "sm.stalled");
  EXPECT_EQ(report.exit_status(), 3);
}

}  // namespace
}  // namespace ibwarden::sm
