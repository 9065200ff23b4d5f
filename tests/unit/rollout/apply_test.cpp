#include "ibwarden/rollout/apply.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "fake_site.hpp"
#include "files/installation.hpp"
#include "ibwarden/os/signals.hpp"

// The paths that are hard to reach with the real OpenSM, which the integration tests use.
namespace ibwarden::rollout {
namespace {

using testing::findings_of;
using ::testing::HasSubstr;

class Apply : public ::testing::Test, public FakeSite {
 protected:
  Apply() { options.reload_with = "reload"; }

  std::string present() const { return bytes_at(conf); }

  FakeManager& master = managers.front();
  std::string conf = master.conf();
  std::string original = present();
};

TEST_F(Apply, RollsBackWhenInterrupted) {
  const auto tables = tree.snapshot.qos;
  before_reading = [&, thrown = false]() mutable {
    if (reloads == 1 && !std::exchange(thrown, true)) throw os::Interrupted();
  };
  const Report report = apply_policy();
  EXPECT_THAT(findings_of(report, "qos.rolled-back").at(0).message, HasSubstr("interrupted"));
  EXPECT_EQ(present(), original);
  EXPECT_EQ(tree.snapshot.qos, tables);
  EXPECT_FALSE(std::filesystem::exists(master.folder + "/qos-policy.conf"));
}

TEST_F(Apply, DoesNotClaimARollbackThatThePortsDoNotShow) {
  on_reload = [&](FakeManager&) { return reloads == 1 ? reload(master) + 7 : 7; };
  const Report report = apply_policy();
  EXPECT_THAT(findings_of(report, "qos.rollback-failed").at(0).message, HasSubstr("exit status 7"));
  EXPECT_TRUE(findings_of(report, "qos.rolled-back").empty());
  EXPECT_EQ(present(), original);
  EXPECT_EQ(report.exit_status(), 1);
}

TEST_F(Apply, OutlastsALocalPortThatIsBrieflyGone) {
  before_reading = [&, thrown = false]() mutable {
    if (reloads == 1 && !std::exchange(thrown, true)) throw Error("the port is down", "wait");
  };
  EXPECT_EQ(apply_policy().exit_status(), 0);
}

TEST_F(Apply, ChangesNothingOnAFabricThatDoesNotAllAnswer) {
  tree.snapshot.gaps.push_back({"PortInfo", "no reply", tree.ref("leaf001/1")});
  EXPECT_EQ(apply_policy().exit_status(), 3);
  EXPECT_EQ(present(), original);
  EXPECT_EQ(reloads, 0);
}

TEST_F(Apply, KeepsAnEditMadeWhileItWasReading) {
  before_reading = [&] { os::replace_file(conf, std::string_view("sm_priority 3\n")); };
  EXPECT_THAT(testing::error_of([&] { apply_policy(); }), HasSubstr("changed while"));
  EXPECT_EQ(present(), "sm_priority 3\n");
}

TEST_F(Apply, KeepsAnEditMadeJustBeforeItWouldInstall) {
  before_reading = [&, readings = 0]() mutable {
    if (++readings == 2) os::replace_file(conf, std::string_view("sm_priority 3\n"));
  };
  EXPECT_THAT(testing::error_of([&] { apply_policy(); }), HasSubstr("changed while"));
  EXPECT_EQ(present(), "sm_priority 3\n");
}

TEST_F(Apply, ARollbackKeepsWhatSomeoneEditedMeanwhile) {
  const std::string shared = original;
  os::replace_file(conf, std::string_view(shared + "sm_priority 1\nlog_flags 3\n"));
  on_reload = [&](FakeManager&) {
    if (reloads > 1) return reload(master);
    std::string edited = present();
    edited.replace(edited.find("sm_priority 1"), 13, "sm_priority 9");
    os::replace_file(conf, std::string_view(edited));
    return 1;
  };
  const Report report = apply_policy();
  EXPECT_EQ(present(), shared + "log_flags 3\nsm_priority 9\n");
  EXPECT_EQ(findings_of(report, "qos.rolled-back").size(), 1);
  EXPECT_EQ(findings_of(report, "qos.edited-meanwhile").size(), 1);
}

TEST_F(Apply, AMasterThatRunsWithQosOffIsNoPassThoughThePortsKeepTheTables) {
  ASSERT_EQ(apply_policy().exit_status(), 0);
  tree.snapshot.managers->front().runs_qos = false;
  on_reload = [](FakeManager&) { return 0; };
  EXPECT_EQ(apply_policy().exit_status(), 1);
  on_reload = [this](FakeManager&) { return reload(master); };
  EXPECT_EQ(apply_policy().exit_status(), 0);
  EXPECT_EQ(tree.snapshot.managers->front().runs_qos, true);
}

TEST_F(Apply, AFileThatIsPutBackAfterTheReloadIsNoPass) {
  on_reload = [&](FakeManager&) {
    reload(master);
    if (reloads == 1) put(conf, original);
    return 0;
  };
  const Report report = apply_policy();
  EXPECT_EQ(report.exit_status(), 3);
  EXPECT_EQ(findings_of(report, "qos.managers-differ").size(), 1);
  EXPECT_EQ(apply_policy().exit_status(), 0);
  EXPECT_NE(present(), original);
}

TEST_F(Apply, AnUnfinishedRolloutStaysSoUntilAReloadWorks) {
  ASSERT_EQ(apply_policy().exit_status(), 0);
  put(master.folder + "/.ibwarden-unfinished", "a backup");
  on_reload = [](FakeManager&) { return 1; };
  EXPECT_EQ(apply_policy().exit_status(), 1);
  on_reload = [this](FakeManager&) { return reload(master); };
  for (const int expected : {1, 0}) {
    reloads = 0;
    EXPECT_EQ(apply_policy().exit_status(), 0);
    EXPECT_EQ(reloads, expected);
  }
}

TEST_F(Apply, KeepsTheLanesThatAnOmittedKeyGives) {
  master.kept["max_op_vls"] = "2";
  reload(master);
  const Snapshot before = tree.snapshot;
  on_reload = [&](FakeManager&) {
    master.kept.clear();  // a restart
    return reload(master) + (reloads == 1 ? 1 : 0);
  };
  const Report report = apply_policy(std::string(kPolicy) + "credits: {operational_vls: 8}\n");
  EXPECT_EQ(findings_of(report, "qos.rolled-back").size(), 1);
  EXPECT_EQ(tree.snapshot.fabric, before.fabric);
  EXPECT_EQ(tree.snapshot.qos, before.qos);
}

TEST_F(Apply, ARollbackKeepsQosOnIfTheCommandLineHadIt) {
  put(conf, "qos FALSE\n");
  master.process.startup.settings["qos"] = "TRUE";
  on_reload = [&](FakeManager&) { return reload(master) + (reloads == 1 ? 1 : 0); };
  EXPECT_EQ(findings_of(apply_policy(), "qos.rolled-back").size(), 1);
  EXPECT_TRUE(master.running.options.qos.value);
}

TEST_F(Apply, SeesARoutingEngineOnTheCommandLine) {
  master.process.startup.settings["routing_engine"] = "lash";
  EXPECT_THAT(testing::error_of([&] { apply_policy(); }), HasSubstr("lash"));
}

TEST_F(Apply, SendsOnlyASignalAndNamesTheUnitsRestartWhenThatWillNotDo) {
  options.reload_with.reset();
  master.process.unit = "opensm@0x0002c90300000003.service";
  std::filesystem::remove(conf);
  EXPECT_THAT(testing::error_of([&] { apply_policy(); }),
              HasSubstr("--reload-with 'systemctl restart opensm@0x0002c90300000003.service'"));
  EXPECT_TRUE(std::filesystem::is_empty(master.folder));
  put(conf, original);
  const Report report = apply_policy();
  EXPECT_EQ(report.exit_status(), 0);
  EXPECT_EQ(report.commands.at(0).command, "kill -HUP 101");
}

TEST_F(Apply, NamesTheMastersHostWhenThisIsNotIt) {
  add_manager("node00005", "sm_priority 9\n");
  options.standbys.clear();
  EXPECT_THAT(testing::error_of([&] { apply_policy(); }),
              HasSubstr("not the master: the master is on node00005"));
  options.opensm_conf = conf;
  options.confirmed = false;
  EXPECT_EQ(findings_of(apply_policy(), "qos.not-the-master").size(), 1);
}

TEST_F(Apply, NamesAnOpensmOfAnotherSubnetOnTheSameFile) {
  bystanders = {{.pid = 7, .opensm_conf = conf, .port = Guid{0xabc}}};
  const Report report = apply_policy();
  EXPECT_THAT(findings_of(report, "qos.shared-file").at(0).message, HasSubstr("process 7"));
  EXPECT_EQ(report.exit_status(), 0);
}

TEST_F(Apply, LeavesUfmsFilesAloneUnlessToldEverything) {
  master.process.of_ufm = true;
  EXPECT_THAT(testing::error_of([&] { apply_policy(); }), HasSubstr("UFM"));
  EXPECT_EQ(present(), original);
  options.opensm_conf = conf;
  EXPECT_EQ(findings_of(apply_policy(), "qos.ufm-files").size(), 1);
  EXPECT_NE(present(), original);
}

TEST_F(Apply, InALabWritesNoFileOfTheRealMachine) {
  put(conf, "qos_policy_file /etc/no-such-folder/qos-policy.conf\n");
  Controls in_lab = controls();
  in_lab.in_lab = true;
  const auto policy = qos::parse_policy("policy.yaml", kPolicy);
  EXPECT_THAT(testing::error_of([&] { apply(policy, options, in_lab); }),
              HasSubstr("not to the lab"));
}

TEST_F(Apply, IsUndoneWholeWhenInterruptedAtAnyStep) {
  const auto tables = tree.snapshot.qos;
  int left = 0;
  at_each_step = [&](const FakeManager&) {
    if (--left == 0) throw os::Interrupted();
  };
  for (int step = 1; tree.snapshot.qos == tables; ++step) {
    ASSERT_EQ(present(), original) << step;
    left = step;
    try {
      const Report report = apply_policy();
      ASSERT_EQ(report.exit_status() == 1, tree.snapshot.qos == tables) << step;
    } catch (const os::Interrupted&) {
      ASSERT_EQ(tree.snapshot.qos, tables) << step;
    }
  }
}

TEST_F(Apply, InALabWritesNoFileThatAnOpensmOutsideReads) {
  const std::string shared = "qos TRUE\nqos_policy_file " + scratch / "rules.conf\n";
  put(conf, shared);
  put(scratch / "real.conf", shared);
  master.process.simulator = "twin";
  bystanders = {{.pid = 7, .opensm_conf = scratch / "real.conf"}};
  Controls in_lab = controls();
  in_lab.in_lab = true;
  in_lab.simulator = "twin";
  const auto policy = qos::parse_policy("policy.yaml", kPolicy);
  EXPECT_THAT(testing::error_of([&] { apply(policy, options, in_lab); }),
              HasSubstr("outside this lab"));
}

TEST_F(Apply, RemovesOnlyWhatItHadStaged) {
  put(master.folder + "/.ibwarden-staged-a1B2c3", "left by a kill");
  put(master.folder + "/.ibwarden-backup", "a user's");
  ASSERT_EQ(apply_policy().exit_status(), 0);
  EXPECT_FALSE(master.files().contains(".ibwarden-staged-a1B2c3"));
  EXPECT_TRUE(master.files().contains(".ibwarden-backup"));
}

TEST_F(Apply, RefusesToRunBesideAnother) {
  const os::Descriptor other = lock_folder(master.folder);
  EXPECT_THAT(testing::error_of([&] { apply_policy(); }), HasSubstr("another rollout"));
}

TEST_F(Apply, InstallsNoFileUnlessItCanInstallAll) {
  EXPECT_THAT(testing::error_of([&] { install({{conf, "new"}, {scratch / "no/such", "new"}}); }),
              HasSubstr("no/such"));
  EXPECT_EQ(present(), original);
}

}  // namespace
}  // namespace ibwarden::rollout
