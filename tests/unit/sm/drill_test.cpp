#include "ibwarden/sm/drill.hpp"

#include "ibwarden/os/signals.hpp"
#include "ibwarden/sweep/paths.hpp"
#include "managed_subnet.hpp"

namespace ibwarden::sm {
namespace {

class Failover : public ManagedSubnet {
 protected:
  Failover() { plan.confirmed = true; }

  // The standby serves after 6 s, and has then made this change.
  void kill_master(const std::function<void()>& change = [] {}, int status = 0) {
    const auto kill = [this, change] {
      stop(master);
      take_over(standby, 5s, 1s);
      after(5500ms, change);
    };
    plan.fail = command(kill, status);
  }

  // The standby gives way after a second.
  void restore_master(sweep::Duration sweeping) {
    plan.restore = command([this, sweeping] {
      set_state(master, ManagerState::standby);
      after(1s, [this] { set_state(standby, ManagerState::standby); });
      take_over(master, 1s, sweeping);
    });
  }

  // The verdict and the errors.
  std::string outcome() {
    report = drill(connection, plan).report;
    return std::string(text::trim(to_string(report.verdict.value()) + " " + errors_of(report)));
  }

  text::Json detail(std::string_view key) const { return text::Json(report.details).at(key); }
  Finding only(std::string_view rule) const { return testing::findings_of(report, rule).at(0); }

  DrillPlan plan;
  Report report;
};

TEST_F(Failover, IsTimedFromTheLossUntilTheNewMasterServes) {
  kill_master();
  EXPECT_EQ(outcome(), "pass");
  EXPECT_NEAR(detail("takeover_seconds").as_double(), 6, 0.3);
  EXPECT_EQ(detail("new_master").as_string(), "node00005 mlx5_0");
  EXPECT_EQ(only("sm.no-standby").severity, Severity::info);
}

TEST_F(Failover, AMissedBudgetFails) {
  kill_master();
  plan.budget = 5s;
  EXPECT_EQ(outcome(), "fail sm.slow-takeover");
}

TEST_F(Failover, AStandbyThatNeverTakesOverFailsAndTheRestoreStillRuns) {
  plan.fail = command([&] { stop(master); });
  plan.restore = command([] {}, 1);
  EXPECT_EQ(outcome(), "fail sm.drill-inconclusive sm.no-takeover");
  EXPECT_EQ(commands_run, 2);
  EXPECT_TRUE(detail("takeover_seconds").is_null());
}

TEST_F(Failover, AMasterWhoseSaNeverAnswersHasNotTakenOver) {
  kill_master([&] { subnet.administrator = [](auto...) { return std::nullopt; }; });
  EXPECT_EQ(outcome(), "fail sm.no-takeover");
}

TEST_F(Failover, LosingItsOwnPortIsNotAFailedTakeover) {
  plan.fail = command([&] { subnet.noise.lost = 1; });
  EXPECT_EQ(outcome(), "inconclusive sm.drill-inconclusive");
}

TEST_F(Failover, ACommandThatDoesNothingIsNoPass) {
  plan.fail = command([] {});
  EXPECT_EQ(outcome(), "inconclusive sm.drill-inconclusive");
  EXPECT_TRUE(detail("takeover_seconds").is_null());
}

TEST_F(Failover, ACommandThatFailsIsNoPassThoughItWorked) {
  kill_master([] {}, 7);
  EXPECT_EQ(outcome(), "inconclusive sm.drill-inconclusive");
  EXPECT_FALSE(detail("takeover_seconds").is_null());
}

TEST_F(Failover, ACommandThatStopsTheStandbyIsAskedAbout) {
  plan.fail = command([&] { stop(standby); });
  EXPECT_EQ(outcome(), "inconclusive sm.drill-inconclusive");
  EXPECT_EQ(only("sm.no-standby").severity, Severity::warning);
  EXPECT_THAT(testing::places_of(only("sm.no-standby")),
              ::testing::ElementsAre("node00005 mlx5_0/1"));
}

TEST_F(Failover, AnInterruptionWithinTheBudgetCallsNothingLate) {
  plan.fail = command([&] {
    stop(master);
    after(3s, [] { throw os::Interrupted(); });
  });
  EXPECT_EQ(outcome(), "inconclusive sm.drill-inconclusive");
  const Moment& last = report.timeline.value().moments.back();
  EXPECT_FALSE(last.at || last.budgeted);
}

TEST_F(Failover, WithoutConfirmationNoCommandRuns) {
  kill_master();
  plan.confirmed = false;
  EXPECT_EQ(outcome(), "inconclusive");
  EXPECT_EQ(commands_run, 0);
}

TEST_F(Failover, WithoutAStandbyEvenForceRunsNoCommand) {
  kill_master();
  stop(standby);
  plan.forced = true;
  EXPECT_EQ(outcome(), "inconclusive sm.drill-refused");
  EXPECT_EQ(commands_run, 0);
}

TEST_F(Failover, AStandbyWithQosOffFailsThoughTheTablesStay) {
  kill_master([&] { qos_is_on = false; });
  EXPECT_EQ(outcome(), "fail qos.disabled");
}

TEST_F(Failover, OtherAnswersOfTheSaFail) {
  kill_master([&] { sl_of_paths = 2; });
  EXPECT_EQ(outcome(), "fail sm.paths-changed");
}

TEST_F(Failover, OtherLanesFail) {
  kill_master([&] {
    for (auto& pair : subnet.truth.qos.value().at(tree.ref("leaf002/3")).sl_to_vl) pair.lanes = {};
  });
  EXPECT_EQ(outcome(), "fail diff.qos-changed");
}

TEST_F(Failover, AnotherPacketLifetimeFails) {
  kill_master([&] {
    subnet.truth.fabric.node(tree.id("leaf002")).switch_settings.value().packet_lifetime = 20;
  });
  EXPECT_EQ(outcome(), "fail diff.qos-changed");
}

TEST_F(Failover, TheSaIsAskedAtABoundedRate) {
  Snapshot seen = connection.find_managers();
  const std::vector<PathQuery> queries(2 * sweep::kMostQueriesASecond + 1, {master, standby});
  const sweep::Instant start = subnet.now();
  sweep::ask_paths(subnet, {}, queries, seen);
  EXPECT_EQ(seen.paths.value().size(), queries.size());
  EXPECT_GE(subnet.now() - start, 2s);
}

TEST_F(Failover, ARuleForTheMastersOwnPortMayFollowTheMaster) {
  favoured = master;
  kill_master([&] { favoured = standby; });
  EXPECT_EQ(outcome(), "pass");
}

TEST_F(Failover, ARuleThatOnlyTheOldMasterHadForItsPortFails) {
  favoured = master;
  kill_master([&] { favoured.reset(); });
  EXPECT_EQ(outcome(), "fail sm.paths-changed");
}

TEST_F(Failover, AnotherLmcFails) {
  kill_master([&] { subnet.truth.fabric.port(tree.ref("node00008 mlx5_0/1")).lmc = 1; });
  EXPECT_EQ(outcome(), "fail diff.lid-changed");
}

TEST_F(Failover, FilesThatDifferAreRefusedUnlessForced) {
  kill_master();
  for (const char* conf : {"routing_engine ftree\n", "routing_engine updn\n"}) {
    plan.files.push_back({qos::opensm::parse_config({{"opensm.conf", conf}})});
  }
  EXPECT_EQ(outcome(), "inconclusive sm.config-drift sm.drill-refused");
  EXPECT_EQ(commands_run, 0);
  plan.forced = true;
  EXPECT_EQ(outcome(), "pass");
  EXPECT_EQ(only("sm.config-drift").severity, Severity::warning);
}

TEST_F(Failover, AMasterInsideASwitchIsNamedAndCanBeDrilled) {
  const PortRef inside = tree.ref("spine001/0");
  stop(master);
  set_state(inside, ManagerState::master);
  point_ports_at(inside);
  plan.fail = command([&] {
    stop(inside);
    take_over(standby, 5s, 1s);
  });
  EXPECT_EQ(outcome(), "pass");
  EXPECT_THAT(testing::places_of(only("sm.embedded")).at(0), ::testing::StartsWith("spine001"));
}

TEST_F(Failover, TheMastersHostMayVanishAndComeBackAsAStandby) {
  const Fabric whole = subnet.truth.fabric;
  plan.fail = command([&] {
    stop(master);
    subnet.truth.fabric = tree.cut("node00003 mlx5_0/1").snapshot.fabric;
    set_state(standby, ManagerState::standby);
    take_over(standby, 5s, 1s);
  });
  plan.restore = command([&] {
    subnet.truth.fabric = whole;
    point_ports_at(standby);
    set_state(master, ManagerState::standby);
  });
  EXPECT_EQ(outcome(), "pass");
  EXPECT_EQ(detail("new_master").as_string(), "node00005 mlx5_0");
  EXPECT_TRUE(detail("handback_seconds").is_null());
}

TEST_F(Failover, APlannedHandoverLeavesAStandby) {
  plan.fail = command([&] {
    after(1s, [&] { set_state(master, ManagerState::standby); });
    take_over(standby, 1s, 1s);
  });
  EXPECT_EQ(outcome(), "pass");
  EXPECT_THAT(testing::findings_of(report, "sm.no-standby"), ::testing::IsEmpty());
}

class Rerouting : public Failover {
 protected:
  Rerouting() {
    PortNumber& entry = testing::entry(tree, "leaf001", "node00008 mlx5_0/1");
    entry = entry == PortNumber{3} ? PortNumber{4} : PortNumber{3};
    kill_master([&] { subnet.truth.forwarding = tree.snapshot.forwarding; });
  }
};

TEST_F(Rerouting, Fails) { EXPECT_EQ(outcome(), "fail sm.routes-changed"); }

TEST_F(Rerouting, PassesIfAllowed) {
  plan.allow_reroute = true;
  EXPECT_EQ(outcome(), "pass");
}

TEST_F(Failover, TheHandBackIsTimed) {
  kill_master();
  restore_master(2s);
  EXPECT_EQ(outcome(), "pass");
  EXPECT_NEAR(detail("handback_seconds").as_double(), 3, 0.3);
  EXPECT_NEAR(detail("handback_outage_seconds").as_double(), 2, 0.3);
}

TEST_F(Failover, ASlowHandBackFails) {
  kill_master();
  restore_master(15s);
  EXPECT_EQ(outcome(), "fail sm.slow-takeover");
}

TEST_F(Failover, AnOutageDuringTheHandBackFailsWhicheverManagerEndsIt) {
  kill_master();
  plan.budget = 7s;
  plan.restore = command([&] {
    stop(standby);
    take_over(standby, 7s, 1s);
  });
  EXPECT_EQ(outcome(), "fail sm.slow-takeover");
}

TEST_F(Failover, ARestoredMasterThatHangsFailsOnHardware) {
  kill_master();
  restore_master(1h);
  after(20s, [&] { set_state(master, ManagerState::master); });
  EXPECT_EQ(outcome(), "fail sm.no-takeover");
}

TEST_F(Failover, ARestoredMasterThatHangsIsADoubtOnTheSimulator) {
  subnet.pass_for_ibsim();
  kill_master();
  restore_master(1h);
  after(20s, [&] { set_state(master, ManagerState::master); });
  EXPECT_EQ(outcome(), "inconclusive sm.drill-inconclusive");
}

TEST_F(Failover, AFlowThatBreaksFails) {
  kill_master();
  plan.traffic = {"a flow", [](const Fabric&) {}, [] { return FlowOutcome{.failure = "retries"}; }};
  EXPECT_EQ(outcome(), "fail sm.flow-stalled");
}

}  // namespace
}  // namespace ibwarden::sm
