#include "ibwarden/rollout/apply.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "ibwarden/os/files.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/os/signals.hpp"
#include "installation.hpp"
#include "support/builder.hpp"
#include "support/programmed.hpp"

// The paths that are hard to reach with the real OpenSM, which the integration tests use.
namespace ibwarden::rollout {
namespace {

using testing::findings_of;
using ::testing::HasSubstr;

class Apply : public ::testing::Test {
 protected:
  Apply() {
    os::replace_file(conf, std::string_view(original));
    reload();
  }

  int reload() {
    running = qos::opensm::read_config(conf);
    testing::program_fabric(tree.snapshot, running.options);
    return 0;
  }

  Report apply_policy() {
    const auto read = [&](const QueryPlan& plan) {
      before_reading();
      testing::answer_paths(tree.snapshot, running, plan(tree.snapshot));
      return tree.snapshot;
    };
    const auto policy = qos::parse_policy(
        "policy.yaml", "classes: [{name: a, sl: 0, share: 25%}, {name: b, sl: 1, share: 75%}]");
    return apply(policy, {conf, true, std::chrono::milliseconds(20), {}},
                 {read, [&] { return ++reloads, on_reload(); }, [](const std::string&) {}});
  }

  std::string present() const { return os::read_bytes(conf, os::kMiB); }

  os::ScratchFolder folder;
  std::string conf = folder / "opensm.conf";
  std::string original = "qos TRUE\npartition_config_file " + folder / "none\nqos_policy_file " +
                         folder / "qos-policy.conf\n";
  testing::Builder tree = testing::fat_tree(4);
  qos::opensm::Config running;
  std::function<int()> on_reload = [this] { return reload(); };
  std::function<void()> before_reading = [] {};
  int reloads = 0;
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
  EXPECT_FALSE(std::filesystem::exists(folder / "qos-policy.conf"));
}

TEST_F(Apply, DoesNotClaimARollbackThatThePortsDoNotShow) {
  on_reload = [&] { return reloads == 1 ? reload() + 7 : 7; };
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
  on_reload = [&] {
    if (reloads > 1) return reload();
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

TEST_F(Apply, AnUnfinishedRolloutStaysSoUntilAReloadWorks) {
  ASSERT_EQ(apply_policy().exit_status(), 0);
  begin_rollout(folder.path(), "a backup");
  on_reload = [] { return 1; };
  EXPECT_EQ(apply_policy().exit_status(), 1);
  on_reload = [this] { return reload(); };
  for (const int expected : {1, 0}) {
    reloads = 0;
    EXPECT_EQ(apply_policy().exit_status(), 0);
    EXPECT_EQ(reloads, expected);
  }
}

TEST_F(Apply, RefusesToRunBesideAnother) {
  const os::Descriptor other = lock_folder(folder.path());
  EXPECT_THAT(testing::error_of([&] { apply_policy(); }), HasSubstr("another rollout"));
}

TEST_F(Apply, InstallsNoFileUnlessItCanInstallAll) {
  EXPECT_THAT(testing::error_of([&] { install({{conf, "new"}, {folder / "no/such", "new"}}); }),
              HasSubstr("no/such"));
  EXPECT_EQ(present(), original);
}

}  // namespace
}  // namespace ibwarden::rollout
