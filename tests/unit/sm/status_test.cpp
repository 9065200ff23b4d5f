#include "ibwarden/sm/status.hpp"

#include "ibwarden/os/files.hpp"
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

TEST_F(Status, AFileThatShowsNoManagersIsNoPass) {
  Snapshot saved = connection.find_managers();
  EXPECT_EQ(status(saved, std::nullopt, {}).exit_status(), 0);
  saved.managers.reset();
  EXPECT_EQ(status(saved, std::nullopt, {}).exit_status(), 3);
}

TEST_F(Status, OneFileGivenTwiceDoesNotCountAsTwoThatAgree) {
  const os::ScratchFolder folder;
  os::replace_file(folder / "opensm.conf", std::string_view("qos FALSE\n"));
  const Report report = status(connection.find_managers(), std::nullopt,
                               read_manager_files({folder.path(), folder / "opensm.conf"}));
  EXPECT_THAT(report.not_checked, ::testing::Contains(::testing::Field(
                                      &NotChecked::what, "whether the managers' files agree")));
}

TEST(ManagersFiles, TwoStandbysMayNotDifferInAKeyThatTheFirstFileOmits) {
  std::vector<ManagerFiles> files;
  for (const char* conf : {"", "m_key_per_port TRUE\n", "m_key_per_port FALSE\n"}) {
    files.push_back({qos::opensm::parse_config({{"opensm.conf", conf}})});
  }
  Report report;
  check_files(files, report);
  EXPECT_EQ(errors_of(report), "sm.config-drift");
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
