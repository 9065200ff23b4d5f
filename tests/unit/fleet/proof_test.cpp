#include <gmock/gmock.h>

#include "ibwarden/verify/rules.hpp"
#include "paper_rig.hpp"
#include "schedule.hpp"

namespace ibwarden::fleet {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using enum PortOutcome::State;

// The record of a first pass in which every experiment passed, for a test to spoil.
class Proof : public ::testing::Test {
 protected:
  Proof() {
    Order order = {Purpose::proof};
    order.experiment.policy = qos::parse_policy(
        "p",
        "classes: [{name: a, sl: 0, share: 70%, default: true}, {name: b, sl: 1, share: 30%}]");
    const Field field(site_in(built.snapshot, "all", Traffic::simulated), order);
    const Schedule schedule = schedule_of(field);
    record = {{Purpose::proof}, field.map.outlets(), schedule.entries};
    for (Entry& entry : record.entries) entry.tables = Tables::right;
    for (const rounds::Round& round : schedule.contention) {
      ++record.ending.rounds;
      for (const rounds::Trial& trial : round) {
        fleet::Run& run = record.runs.emplace_back(
            fleet::Run{fleet::Run::Kind::contention, record.ending.rounds, trial.target});
        for (const rounds::Flow& flow : trial.flows) run.ways.push_back({flow.there, flow.back});
        run.ruling = {.verdict = Verdict::pass, .carried_every_class = true};
      }
    }
  }

  PortId id(std::string_view end) const {
    const PortRef port = built.ref(end);
    const auto found = std::ranges::find_if(record.outlets, [&](const rounds::Outlet& one) {
      return one.guid == built.snapshot.fabric.node(port.node).guid && one.port == port.port;
    });
    return static_cast<PortId>(found - record.outlets.begin());
  }
  fleet::Run& run_of(std::string_view end) {
    return *std::ranges::find(record.runs, id(end), &fleet::Run::target);
  }
  static verify::Ruling failure() {
    return {Verdict::fail, std::string(rules::verify_share.name), "a got 50%", false, true};
  }
  // Every experiment whose queue reaches the port.
  void fail_behind(PortId port) {
    for (fleet::Run& run : record.runs) {
      for (const Way& way : run.ways) {
        const auto end = std::ranges::find(way.there, run.target) + 1;
        if (std::find(way.there.begin(), end, port) != end) run.ruling = failure();
      }
    }
  }
  void spoil_tables(std::string_view end) {
    record.entries[id(end)] = {record.entries[id(end)].standing, Tables::wrong,
                               "puts a and b on VL0"};
  }

  testing::Builder built = testing::clos({.leaves = 3, .hosts = 4});
  Record record;
};

TEST_F(Proof, PassesWhenEveryExperimentDid) {
  const Report report = judge(record);
  EXPECT_EQ(report.verdict, Verdict::pass);
  EXPECT_EQ(count_in(report, pass), 36);
}

TEST_F(Proof, BlamesOnePortForAllTheFailuresBehindItWithoutAnyTable) {
  fail_behind(id("gpu1 mlx5_0/1"));
  const Report report = judge(record);
  EXPECT_THAT(accusations(report), ElementsAre("verify.share: gpu1 mlx5_0/1"));
  EXPECT_THAT(report.findings[0].message, HasSubstr("though its tables are right"));
  EXPECT_EQ(count_in(report, fail), 1);
  EXPECT_GT(count_in(report, inconclusive), 0);
}

TEST_F(Proof, ASwitchThatIsWrongAllOverIsOnePlace) {
  for (unsigned port = 1; port <= 6; ++port) {
    spoil_tables(fmt::format("leaf2/{}", port));
    fail_behind(id(fmt::format("leaf2/{}", port)));
  }
  const Report report = judge(record);
  EXPECT_THAT(accusations(report), ElementsAre("verify.share: leaf2"));
  EXPECT_EQ(count_in(report, fail), 6);
}

TEST_F(Proof, AFailureStandsThoughARetestPassed) {
  record.runs.push_back(run_of("leaf1/1"));
  run_of("leaf1/1").ruling = failure();
  const Report report = judge(record);
  EXPECT_EQ(report.verdict, Verdict::fail);
  EXPECT_THAT(accusations(report), ElementsAre(HasSubstr("leaf1/1")));
  EXPECT_THAT(report.findings[0].message, HasSubstr("cannot be told apart"));
}

TEST_F(Proof, ALostClassIsBlamedOnThePortThatNeverCarriedIt) {
  const PortId dropper = id("leaf1/2");
  for (fleet::Run& run : record.runs) {
    for (const Way& way : run.ways) {
      if (std::ranges::count(way.there, dropper) + std::ranges::count(way.back, dropper) == 0)
        continue;
      run.ruling = {Verdict::fail, std::string(rules::verify_no_traffic.name), "b carried nothing",
                    true};
    }
  }
  spoil_tables("leaf1/2");
  EXPECT_THAT(accusations(judge(record)), ElementsAre("verify.no-traffic: leaf1/2"));
}

TEST_F(Proof, WrongTablesNeverPassWhateverTheTrafficDid) {
  spoil_tables("leaf1/1");
  const Report report = judge(record);
  EXPECT_THAT(accusations(report), ElementsAre("verify.wrong-table: leaf1/1"));
  EXPECT_EQ(count_in(report, pass), 35);
  EXPECT_EQ(report.verdict, Verdict::fail);
}

TEST_F(Proof, WrongTablesFailThoughTheyHaveNotChanged) {
  record.runs.clear();
  for (Entry& entry : record.entries) entry.standing = Standing::unchanged;
  EXPECT_EQ(judge(record).exit_status(), 0);
  spoil_tables("leaf1/1");
  EXPECT_THAT(accusations(judge(record)), ElementsAre("verify.wrong-table: leaf1/1"));
}

TEST_F(Proof, APortWhoseTablesWereNotReadIsNotKnownToBeUnchanged) {
  record.runs.clear();
  for (Entry& entry : record.entries) entry.standing = Standing::unchanged;
  record.entries[id("leaf1/1")].tables = Tables::unread;
  EXPECT_THAT(accusations(judge(record)), ElementsAre("verify.unread-table: leaf1/1"));
}

TEST_F(Proof, ATransferThatMovedNothingFailsThoughAllTablesAreRight) {
  fleet::Run& run = run_of("spine1/1");
  run = {.kind = fleet::Run::Kind::transfer,
         .round = 1,
         .target = run.target,
         .ways = {run.ways.front()},
         .rates = {0}};
  record.entries[run.target].standing = Standing::beyond_reach;
  const Report report = judge(record);
  EXPECT_EQ(report.verdict, Verdict::fail);
  EXPECT_THAT(accusations(report), ElementsAre(HasSubstr("spine1/1")));
}

TEST_F(Proof, APassEndsBySayingWhichPortsItDoesNotCover) {
  record.ending.routes_adapt = true;
  record.ending.model.emplace();
  const Report report = judge(record);
  EXPECT_EQ(report.verdict, Verdict::pass);
  EXPECT_THAT(report.not_checked.back().what, HasSubstr("12 of 36 ports (leaf1 port 5, "));
}

TEST_F(Proof, NamesALinkThatTrainedLowAndAnAdapterWithoutAPartner) {
  record.outlets[id("gpu1 mlx5_0/1")].trained_bits_per_second /= 2;
  record.entries[id("gpu9 mlx5_0/1")].standing = Standing::isolated;
  EXPECT_THAT(accusations(judge(record)), ElementsAre("verify.slow-link: gpu1 mlx5_0/1, leaf1/1",
                                                      "verify.no-partner: gpu9 mlx5_0/1"));
}

TEST_F(Proof, OnceAFlowHasStrayedNoLinkBetweenSwitchesStaysProved) {
  record.ending.routes_adapt = true;
  EXPECT_EQ(count_in(judge(record), unprovable), 12);
}

TEST_F(Proof, AnUnprovablePortIsJudgedByItsTables) {
  std::erase_if(record.runs, [&](const fleet::Run& run) { return run.target == id("spine1/1"); });
  Entry& entry = record.entries[id("spine1/1")];
  entry.standing = Standing::unsteerable;
  EXPECT_THAT(judge(record).findings, IsEmpty());
  entry.tables = Tables::unread;
  EXPECT_THAT(accusations(judge(record)), ElementsAre("verify.unread-table: spine1/1"));
  spoil_tables("spine1/1");
  const Report report = judge(record);
  EXPECT_THAT(accusations(report), ElementsAre("verify.wrong-table: spine1/1"));
  EXPECT_EQ(count_in(report, unprovable), 1);
  EXPECT_EQ(report.exit_status(), 1);
}

TEST_F(Proof, APortWithoutASoundTestOfItsOwnDoesNotPass) {
  const std::vector<std::function<void(fleet::Run&)>> mishaps = {
      [](fleet::Run& run) { run.failure = "gpu1 refused"; },
      [](fleet::Run& run) { run.is_steered = false; },
      [](fleet::Run& run) { run.ruling.verdict = Verdict::inconclusive; },
      [this](fleet::Run& run) { record.runs.erase(std::ranges::find(record.runs, run)); }};
  const Record whole = record;
  for (const auto& mishap : mishaps) {
    record = whole;
    mishap(run_of("leaf1/5"));
    const Report report = judge(record);
    EXPECT_EQ(report.verdict, Verdict::inconclusive);
    EXPECT_THAT(accusations(report), Contains(HasSubstr(": leaf1/5")));
  }
}

}  // namespace
}  // namespace ibwarden::fleet
