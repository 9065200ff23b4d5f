#include <gmock/gmock.h>

#include <random>

#include "fake_site.hpp"
#include "managers/succession.hpp"

namespace ibwarden::rollout {
namespace {

using ::testing::ElementsAre;

struct Killed {};

std::string policy_with_ha(std::string_view managers = "node00001, node00005") {
  return fmt::format("{}ha: {{managers: [{}], failover_timeout: 30s}}\n", FakeSite::kPolicy,
                     managers);
}

struct Pair : FakeSite {
  Pair() {
    put(managers[0].conf(), "qos TRUE\nsm_priority 5\n");
    reload(managers[0]);
    add_manager("node00005", "qos TRUE\n");
  }

  // What each OpenSM would do as master, and the files beside its own.
  auto state_of(std::size_t which) const {
    const FakeManager& manager = managers[which];
    std::vector<std::string> names;
    for (const auto& [name, bytes] : manager.files()) names.push_back(name);
    return std::tuple(program(manager.running.options, {}), names);
  }
};

// Each request to either host fails in turn, before or after it has had its effect.
void fail_at_every_step(const std::function<void(Pair&)>& prepare,
                        const std::function<Report(Pair&)>& change, bool by_a_kill) {
  Pair clean;
  prepare(clean);
  int steps = 0;
  clean.at_each_step = [&](const FakeManager&) { ++steps; };
  ASSERT_EQ(change(clean).exit_status(), 0);
  ASSERT_GT(steps, 25);
  for (int step = 1; step <= steps; step += STEP_STRIDE) {
    SCOPED_TRACE(step);
    Pair site;
    prepare(site);
    int left = step;
    site.at_each_step = [&](const FakeManager& manager) {
      if (--left > 0) return;
      if (by_a_kill) throw Killed();
      if (&manager == &site.managers[1]) throw ContactLost("no contact", "");
      if (left == 0) throw Error("the disk is full", "");
    };
    try {
      const bool passed = change(site).exit_status() == 0;
      if (passed) {
        EXPECT_EQ(site.state_of(1), clean.state_of(1));
      }
    } catch (const Error&) {   // NOLINT(bugprone-empty-catch): the second run is the test
    } catch (const Killed&) {  // NOLINT(bugprone-empty-catch)
    }
    site.at_each_step = [](const FakeManager&) {};
    EXPECT_EQ(change(site).exit_status(), 0);
    EXPECT_EQ(site.state_of(0), clean.state_of(0));
    EXPECT_EQ(site.state_of(1), clean.state_of(1));
    EXPECT_EQ(site.tree.snapshot.managers, clean.tree.snapshot.managers);
    EXPECT_EQ(site.tree.snapshot.qos, clean.tree.snapshot.qos);
    EXPECT_THAT(site.masters, ElementsAre("node00001"));
  }
}

Report apply_with_ha(Pair& site) { return site.apply_policy(policy_with_ha()); }

TEST(TwoManagers, ApplyConvergesAfterAFailureAtAnyStep) {
  for (const bool by_a_kill : {false, true})
    fail_at_every_step([](Pair&) {}, apply_with_ha, by_a_kill);
}

TEST(TwoManagers, RollbackConvergesAfterAFailureAtAnyStep) {
  for (const bool by_a_kill : {false, true}) {
    fail_at_every_step(apply_with_ha, [](Pair& site) { return site.roll_back_to(); }, by_a_kill);
  }
}

TEST(TwoManagers, AFailureOnTheMasterLeavesTheStandbyAlone) {
  Pair site;
  const auto before = site.managers[1].files();
  site.on_reload = [](FakeManager&) { return 0; };
  EXPECT_EQ(apply_with_ha(site).exit_status(), 1);
  EXPECT_EQ(site.managers[1].files(), before);
}

TEST(TwoManagers, AStandbyThatIgnoresItsReloadIsNoPass) {
  Pair site;
  site.on_reload = [&](FakeManager& one) {
    return &one == &site.managers[1] ? 0 : site.reload(one);
  };
  const Report report = apply_with_ha(site);
  EXPECT_EQ(report.exit_status(), 3);
  EXPECT_EQ(text::Json(report.details).at("holdings").at("node00005").as_string(), "not-reloaded");
}

TEST(TwoManagers, AStandbyThatLosesItsNewPolicyFileIsNoPass) {
  Pair site;
  site.on_reload = [&](FakeManager& one) {
    if (&one == &site.managers[1]) std::filesystem::remove(one.folder + "/qos-policy.conf");
    return site.reload(one);
  };
  const Report report = apply_with_ha(site);
  ASSERT_EQ(report.exit_status(), 3);
  EXPECT_EQ(text::Json(report.details).at("holdings").at("node00005").as_string(), "unknown");
}

TEST(TwoManagers, ANewMasterTakesOverOnlyWithTheNewFiles) {
  Pair site;
  site.on_reload = [&](FakeManager& one) {
    site.reload(one);
    EXPECT_TRUE(site.masters.size() == 1 || site.managers[1].running.policy);
    return 0;
  };
  const Report report = site.apply_policy(policy_with_ha("node00005, node00001"));
  EXPECT_EQ(testing::findings_of(report, "qos.master-changes").size(), 1);
  EXPECT_EQ(report.exit_status(), 0);
  EXPECT_THAT(site.masters, ElementsAre("node00001", "node00005"));
}

TEST(TwoManagers, AManagerThatWasNotNamedNeverBecomesMaster) {
  Pair site;
  put(site.managers[0].conf(), "qos TRUE\nsm_priority 15\n");
  site.reload(site.managers[0]);
  site.add_manager("node00007", "sm_priority 15\n");
  site.options.standbys.pop_back();
  EXPECT_THAT(
      testing::error_of([&] { site.apply_policy(policy_with_ha("x, node00001, node00005")); }),
      ::testing::HasSubstr("keeps its old files"));
}

TEST(TwoManagers, ARollbackTakesAPolicyOffAStandbyThatGotItLater) {
  Pair site;
  const auto first = std::pair(site.state_of(0), site.state_of(1));
  const std::vector<Standby> standbys = std::exchange(site.options.standbys, {});
  ASSERT_EQ(apply_with_ha(site).exit_status(), 0);
  site.options.standbys = standbys;
  ASSERT_EQ(apply_with_ha(site).exit_status(), 0);
  EXPECT_EQ(site.roll_back_to().exit_status(), 0);
  EXPECT_EQ(std::pair(site.state_of(0), site.state_of(1)), first);
}

TEST(TwoManagers, APriorityThatTheCommandLineOverridesIsRefused) {
  Pair site;
  put(site.managers[0].conf(), "qos TRUE\nsm_priority 15\n");
  site.managers[0].process.startup.settings["sm_priority"] = "5";
  EXPECT_THAT(testing::error_of([&] { apply_with_ha(site); }),
              ::testing::HasSubstr("command line"));
}

TEST(TwoManagers, ThePlanSaysThatAReloadCommandMayHandOver) {
  Pair site;
  site.options.reload_with = "restart";
  EXPECT_EQ(testing::findings_of(apply_with_ha(site), "qos.master-changes").size(), 1);
}

TEST(TwoManagers, AStandbyIsNotMadeToReadAFileThatMayHangIt) {
  Pair site;
  put(site.scratch / "limits", "");
  put(site.managers[1].conf(), "qos TRUE\nenhanced_qos_policy_file " + site.scratch / "limits\n");
  EXPECT_THAT(testing::error_of([&] { apply_with_ha(site); }), ::testing::HasSubstr("node00005:"));
}

TEST(TwoManagers, NamesUnderHaAreNeverGuessed) {
  Pair site;
  EXPECT_THAT(testing::error_of([&] { site.apply_policy(policy_with_ha("left, right")); }),
              ::testing::HasSubstr("none of the managers under 'ha' is the one on node00001"));
}

TEST(TwoManagers, AStandbyWhoseOwnLinesDifferIsNamed) {
  Pair site;
  put(site.managers[1].conf(), "max_op_vls 2\n");
  EXPECT_THAT(testing::findings_of(apply_with_ha(site), "qos.standby-files").at(0).message,
              ::testing::HasSubstr("max_op_vls"));
}

TEST(Succession, TheMasterChangesAtMostOnceAndOnlyAtTheEnd) {
  std::mt19937 chance(1);  // NOLINT: the same cases every time
  int handovers = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    std::vector<Manager> now(2 + chance() % 3);
    for (std::size_t i = 0; i < now.size(); ++i) {
      now[i] = {.guid = Guid{i + 1}, .state = ManagerState::standby};
      now[i].priority = chance() % 4;
    }
    std::ranges::sort(now, outranks);
    std::vector<Manager> wanted = now;
    std::shuffle(wanted.begin() + 1, wanted.end(), chance);
    wanted.resize(1 + chance() % now.size());
    for (Manager& manager : wanted) manager.priority = chance() % 4;
    const Succession plan = plan_succession(now, wanted);
    const auto step = [&](Guid guid) {
      std::ranges::find(now, guid, &Manager::guid)->priority =
          std::ranges::find(wanted, guid, &Manager::guid)->priority;
      return std::ranges::min_element(now, outranks)->guid;
    };
    Guid master = now.front().guid;
    for (const Manager& manager : wanted) {
      if (std::ranges::count(plan.late, manager.guid) != 0) continue;
      ASSERT_EQ(step(manager.guid), master) << trial;
    }
    for (const Guid guid : plan.late) {
      const Guid next = step(guid);
      ASSERT_TRUE(next == master || next == plan.master) << trial;
      ASSERT_TRUE(master != plan.master || next == plan.master) << trial;
      handovers += std::exchange(master, next) != next ? 1 : 0;
    }
    ASSERT_EQ(master, plan.master) << trial;
  }
  EXPECT_GT(handovers, 1000);
}

}  // namespace
}  // namespace ibwarden::rollout
