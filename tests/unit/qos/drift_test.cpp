#include <gmock/gmock.h>

#include "ibwarden/qos/emit.hpp"
#include "support/builder.hpp"
#include "support/fake_adaptive.hpp"
#include "support/programmed.hpp"

namespace ibwarden::qos::drift {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::HasSubstr;
using testing::places_of;

constexpr std::string_view kThreeClasses = R"(
classes:
  - {name: gpu, sl: 1, share: 60%}
  - {name: storage, sl: 2, share: 30%, match: [nvme-of]}
  - {name: bulk, sl: 0, share: 10%, default: true}
)";

class Drift : public ::testing::Test {
 protected:
  Drift() { run_opensm(); }

  // On the policy's files, with these lines added to opensm.conf.
  void run_opensm(const std::string& more = "") {
    files.options.bytes += more;
    const opensm::Config config = opensm::parse_config(files);
    testing::program_fabric(tree.snapshot, config.options);
    testing::answer_paths(
        tree.snapshot, config,
        path_queries(intent_of(policy, std::nullopt, tree.snapshot), tree.snapshot));
  }

  PortQos& tables(std::string_view port) { return tree.snapshot.qos->at(tree.ref(port)); }
  PortSettings& settings(std::string_view port) { return *tree.port(port).settings; }
  Report against_policy() const {
    return check(intent_of(policy, std::nullopt, tree.snapshot), tree.snapshot);
  }
  Report against_files(const std::string& more = "") const {
    opensm::Files changed = files;
    changed.options.bytes += more;
    return check(intent_of(opensm::parse_config(changed)), tree.snapshot);
  }
  static Finding only(const Report& report, std::string_view rule) {
    const auto found = testing::findings_of(report, rule);
    EXPECT_EQ(found.size(), 1) << rule;
    return found.empty() ? Finding() : found.front();
  }

  testing::Builder tree = testing::fat_tree(4);
  Policy policy = parse_policy("policy.yaml", kThreeClasses);
  opensm::Files files = draft(policy, {.folder = "/etc/opensm"}).files;
};

TEST_F(Drift, PassesAFabricThatHoldsThePolicy) {
  EXPECT_EQ(against_policy().exit_status(), 0);
  EXPECT_EQ(against_files().exit_status(), 0);
}

TEST_F(Drift, SaysWhichClassesAdaptAndNamesOneThatAdaptsAtSomeSwitchesOnly) {
  testing::make_adaptive(tree.snapshot, 0x0006);
  EXPECT_EQ(against_policy().exit_status(), 0);
  EXPECT_THAT(against_policy().headlines,
              Contains(HasSubstr("SL1-2, and so for gpu and storage, but not for bulk")));
  tree.snapshot.adaptive[tree.id("leaf002")].levels = 0x0004;
  const Finding finding = only(against_policy(), "qos.adaptive-drift");
  EXPECT_EQ(finding.message, "gpu is routed adaptively at some switches, but not at 1 of 6");
  EXPECT_THAT(places_of(finding), ElementsAre("leaf002"));
  EXPECT_TRUE(is_drift(finding));
}

TEST_F(Drift, HoldsTheSwitchesToTheMaskAndEngineOfTheSitesFiles) {
  const std::string asked = "routing_engine ar_updn\nar_sl_mask 0x6\n";
  const auto mask_is_unchecked = Contains(Field(&NotChecked::what, HasSubstr("ar_sl_mask")));
  EXPECT_THAT(against_files(asked).not_checked, mask_is_unchecked);
  testing::make_adaptive(tree.snapshot, 0x0006);
  EXPECT_EQ(against_files(asked).exit_status(), 0);
  EXPECT_THAT(against_files(asked).not_checked, ::testing::Not(mask_is_unchecked));
  testing::make_adaptive(tree.snapshot);
  EXPECT_THAT(only(against_files(asked), "qos.adaptive-drift").message,
              HasSubstr("6 switches route SL0-15 adaptively, but ar_sl_mask gives SL1-2"));
  for (auto& entry : tree.snapshot.adaptive) entry.second = {};
  EXPECT_EQ(only(against_files(asked), "qos.adaptive-drift").severity, Severity::error);
  EXPECT_EQ(against_files("routing_engine ar_updn\n").exit_status(), 1);
  EXPECT_EQ(against_files(asked + "ar_mode 0\n").exit_status(), 0);
  EXPECT_EQ(against_files("routing_engine updn\nar_sl_mask 0x6\n").exit_status(), 0);
}

TEST_F(Drift, NamesTheResetSwitchItsPortsAndTheClassThatLosesMostFirst) {
  for (const char* port : {"leaf002/1", "leaf002/3"}) tables(port).sl_to_vl.front().lanes = {};
  const Finding finding = only(against_policy(), "qos.sl2vl-drift");
  EXPECT_THAT(
      finding.message,
      HasSubstr(
          "2 ports of leaf002: gpu loses its guaranteed 60%, "
          "storage loses its guaranteed 30%, bulk loses its guaranteed 10%, 3 classes share VL0"));
  EXPECT_THAT(places_of(finding), ElementsAre("leaf002/1", "leaf002/3"));
  EXPECT_THAT(finding.fix, HasSubstr("restart OpenSM, which rewrites"));
  EXPECT_THAT(only(against_files(), "qos.sl2vl-drift").message, HasSubstr("loses its own lane"));
}

TEST_F(Drift, ChartsWhatWrongAndRightPortsGuarantee) {
  tables("leaf002/1").sl_to_vl.front().lanes = {};
  const Report report = against_policy();
  ASSERT_EQ(report.charts.size(), 2);
  const ShareBar& reset = std::get<ShareChart>(report.charts[0]).bars.at(0);
  const ShareBar& right = std::get<ShareChart>(report.charts[1]).bars.at(0);
  EXPECT_EQ(std::tuple(reset.least, reset.most, reset.missed), std::tuple(0, 1, true));
  EXPECT_NEAR(reset.expected.value(), 0.6, 0.01);
  EXPECT_NEAR(right.least, 0.6, 0.01);
  EXPECT_FALSE(right.missed);
}

TEST_F(Drift, TellsAStarvedClassFromOneThatOnlyLosesShare) {
  for (ArbitrationEntry& entry : *tables("spine001/1").low) {
    if (entry.lane == tables("spine001/1").sl_to_vl.front().lanes[2]) entry.weight = 0;
  }
  EXPECT_THAT(only(against_policy(), "qos.vlarb-drift").message, HasSubstr("storage stops, since"));
  run_opensm("qos_ca_vlarb_low 0:64,1:64,2:64\n");
  const Finding finding = only(against_policy(), "qos.vlarb-drift");
  EXPECT_THAT(finding.message, HasSubstr("8 ports of 8 nodes: gpu falls from 60% to 33"));
  EXPECT_THAT(finding.fix, HasSubstr("install the files"));
}

TEST_F(Drift, FindsEachPortSettingButSkipsWhatTheSimulatorForgets) {
  settings("leaf001/1").vl_high_limit = 99;
  settings("leaf001/2").vl_stall_count = 1;
  settings("leaf001/3").head_of_queue_lifetime = 0x14;
  settings("leaf001/4").operational_vls = 2;
  tree.node("spine001").switch_settings->packet_lifetime = 3;
  EXPECT_EQ(testing::findings_of(against_policy(), "qos.port-setting-drift").size(), 5);
  tree.snapshot.origin.simulated = true;
  const Report report = against_policy();
  EXPECT_EQ(testing::findings_of(report, "qos.port-setting-drift").size(), 3);
  EXPECT_THAT(report.not_checked, Contains(Field(&NotChecked::what, HasSubstr("high limit"))));
}

TEST_F(Drift, LeavesToTheSiteWhatAPolicyDoesNotState) {
  run_opensm("head_of_queue_lifetime 0x13\nmax_op_vls 3\n");
  EXPECT_EQ(against_policy().exit_status(), 0);
  EXPECT_THAT(
      only(against_files("head_of_queue_lifetime 0x12\n"), "qos.port-setting-drift").message,
      HasSubstr("0x13 (2.15 s), not 0x12"));
}

TEST_F(Drift, DoesNotLeaveToTheSiteALaneLimitThatMergesClasses) {
  run_opensm("max_op_vls 2\n");
  EXPECT_THAT(only(against_policy(), "qos.port-setting-drift").message,
              HasSubstr("data lanes is 2, not 8"));
}

TEST_F(Drift, TellsALifetimeThatOpensmCannotSetFromOneThatDrifted) {
  tree.node("spine001").switch_settings->packet_lifetime = 0x13;
  EXPECT_EQ(only(against_files(), "qos.lifetime-stuck").severity, Severity::info);
  const Report report = against_files("packet_life_time 0x10\n");
  EXPECT_EQ(testing::findings_of(report, "qos.lifetime-stuck").size(), 2);
  EXPECT_EQ(report.exit_status(), 1);
  EXPECT_TRUE(std::ranges::none_of(report.findings, is_drift));
}

TEST_F(Drift, PointsAtThePolicyLineWhoseRuleTheSaIgnores) {
  files.policy.reset();
  run_opensm();
  const Finding finding = only(against_policy(), "qos.path-drift");
  EXPECT_THAT(
      finding.message,
      HasSubstr("SL0 (bulk) for service id 0x1061144, but should answer with SL2 (storage)"));
  EXPECT_THAT(places_of(finding), Contains("policy.yaml:4:48"));
}

TEST_F(Drift, GivesEachDifferenceItsKindAndPortsAndTellsALostTableFromOneNeverLoaded) {
  const auto against = [&](const std::string& more) {
    opensm::Files changed = files;
    changed.options.bytes += more;
    return compare(intent_of(opensm::parse_config(changed)), tree.snapshot);
  };
  const Result unloaded = against("qos_ca_vlarb_low 0:7\n");
  ASSERT_EQ(unloaded.differences.size(), 1);
  EXPECT_EQ(unloaded.differences[0].kind, Difference::Kind::arbitration);
  EXPECT_TRUE(unloaded.differences[0].never_loaded);

  tables("leaf002/3").sl_to_vl.front().lanes = {};
  const Result lost = against("");
  ASSERT_EQ(lost.differences.size(), 1);
  EXPECT_EQ(lost.differences[0].kind, Difference::Kind::sl_to_vl);
  EXPECT_THAT(lost.differences[0].ports, ElementsAre(tree.ref("leaf002/3")));
  EXPECT_FALSE(lost.differences[0].never_loaded);
  EXPECT_EQ(std::ranges::count_if(lost.report.findings, is_drift), 1);
  EXPECT_LT(lost.tables.value().pairs_read, lost.tables.value().pairs);
}

TEST_F(Drift, NeverPassesOnWhatItDidNotRead) {
  const Snapshot whole = tree.snapshot;
  tables("leaf001/1").low.reset();
  EXPECT_EQ(against_policy().exit_status(), 3);
  tree.snapshot = whole;
  std::erase_if(*tree.snapshot.paths, [](const PathAnswer& each) { return each.query.service_id; });
  EXPECT_EQ(against_policy().exit_status(), 3);
  tree.snapshot.qos.reset();
  EXPECT_THAT(testing::error_of([&] { against_policy(); }), HasSubstr("holds no QoS tables"));
}

TEST_F(Drift, DoesNotPassAPolicyAloneIfTheSaRefusesEveryPath) {
  for (PathAnswer& answer : *tree.snapshot.paths) answer = {answer.query};
  EXPECT_EQ(against_policy().exit_status(), 3);
}

TEST_F(Drift, DoesNotBlameThePartitionsForARefusalBetweenHostsThatHaveAPath) {
  for (PathAnswer& answer : *tree.snapshot.paths) {
    if (!answer.query.pkey && answer.query.source == tree.ref("node00002 mlx5_0/1"))
      answer = {answer.query};
  }
  EXPECT_EQ(against_policy().exit_status(), 1);
}

TEST_F(Drift, DoesNotBlameARuleOnAPartitionForQueriesThatItCannotMatch) {
  policy = parse_policy("policy.yaml", R"(
port_groups: {blue: {pkeys: [0x10]}}
classes:
  - {name: storage, sl: 2, share: 50%, match: [{service: nvme-of, source: blue}]}
  - {name: bulk, sl: 0, share: 50%, default: true}
)");
  files = draft(policy, {.folder = "/etc/opensm"}).files;
  run_opensm();
  EXPECT_EQ(against_policy().exit_status(), 0);
  files.policy->bytes += "qos-ulps\nany, service-id 0x10603db : 2\nend-qos-ulps\n";
  run_opensm();
  EXPECT_EQ(against_policy().exit_status(), 1);
}

TEST_F(Drift, FindsAClassThatLosesItsShareOnAPortWithASmallTable) {
  settings("leaf001/1").arbitration_low_capacity = 2;
  run_opensm();
  EXPECT_THAT(places_of(only(against_policy(), "qos.truncated")), ElementsAre("leaf001/1"));
  EXPECT_EQ(against_policy().exit_status(), 1);
}

TEST_F(Drift, APinnedClassDoesNotExcuseOthersThatShareALane) {
  policy.classes.front().pinned_lane = VirtualLane{1};
  files = draft(policy, {.folder = "/etc/opensm"}).files;
  settings("leaf001/1").vl_capability = 2;
  run_opensm();
  EXPECT_EQ(only(against_policy(), "qos.folded").severity, Severity::warning);
}

TEST_F(Drift, ReportsAPartitionFileThatTheBaseNamesAndLacks) {
  opensm::Files base = files;
  base.surprises = {{opensm::Oddity::missing_file, {"opensm.conf", 1}, "partition_config_file"}};
  EXPECT_EQ(check(intent_of(policy, base, tree.snapshot), tree.snapshot).exit_status(), 1);
}

TEST_F(Drift, SaysThatAHostsFilesAreNotInForceUnderASwitchsMaster) {
  tree.snapshot.managers->front().port = tree.ref("spine002/0");
  EXPECT_EQ(against_files().exit_status(), 0);
  EXPECT_THAT(only(against_files("qos_ca_high_limit 77\n"), "qos.switch-master"),
              AllOf(Field(&Finding::message, HasSubstr("spine002")),
                    Field(&Finding::severity, Severity::warning)));
}

TEST_F(Drift, DoesNotPassFilesThatOpensmIgnoresOrThatItCannotFollow) {
  EXPECT_EQ(only(against_files("qos true\n"), "qos.disabled").severity, Severity::error);
  EXPECT_THAT(only(against_files("routing_engine lash\n"), "qos.not-modelled").message,
              HasSubstr("lash"));
  EXPECT_THAT(only(against_files("qos_sw2sw_sl2vl 0,1\n"), "qos.not-modelled").message,
              HasSubstr("NVIDIA"));
  files.policy->bytes += "# no line end";
  EXPECT_THAT(only(against_files(), "qos.policy-rejected").message, HasSubstr("comment"));
}

}  // namespace
}  // namespace ibwarden::qos::drift
