#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <random>

#include "policy_support.hpp"

namespace ibwarden::qos {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

Subject site_subject(const opensm::Files& files, const Snapshot* snapshot = nullptr) {
  return subject_of(opensm::parse_config(files), {}, snapshot);
}

// Each finding as "severity rule place,place: message".
std::vector<std::string> told(const Report& report, Severity least = Severity::warning) {
  std::vector<std::string> lines;
  for (const Finding& finding : report.findings) {
    if (finding.severity < least) continue;
    lines.push_back(fmt::format("{} {} {}: {}", to_string(finding.severity), finding.rule,
                                fmt::join(testing::places_of(finding), ","), finding.message));
  }
  return lines;
}

std::vector<std::string> lint_site(const std::string& options, const std::string& rules = "",
                                   const std::string& partitions = "") {
  return told(lint(site_subject(site_files(options, rules, partitions))));
}

TEST(Lint, SoundFilesHaveNoWarning) {
  EXPECT_THAT(lint_site(""), IsEmpty());
  EXPECT_THAT(lint_site("qos TRUE\nqos_sl2vl 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,7\n"), IsEmpty());
  EXPECT_THAT(lint_site("qos TRUE\nmax_op_vls 2\nqos_sw2sw_sl2vl (null)\n"), IsEmpty());
  EXPECT_THAT(told(lint(drafted(four_classes()))), IsEmpty());
}

TEST(Lint, AnInterfaceMustHaveRoomForTheFabricsPackets) {
  const auto with = [](unsigned mtu) {
    const std::string more = fmt::format("fabric: {{mtu: 4096}}\nroce: {{mtu: {}}}\n", mtu);
    return told(lint(drafted(four_classes(more))));
  };
  EXPECT_THAT(with(4192), IsEmpty());
  EXPECT_THAT(with(4191), ElementsAre(HasSubstr("4191 allows an RDMA MTU of 2048")));
  EXPECT_THAT(with(1500), ElementsAre(StartsWith("warning qos.mtu-conflict p.yaml:7")));
}

TEST(Lint, FindsEachFaultOfASitesOptionsOnItsLine) {
  const std::string map = "qos_sl2vl 0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0\n";
  for (const auto& [options, expected] : std::vector<std::pair<std::string, std::string>>{
           {map, "error qos.disabled opensm.conf:1: QoS is configured but off"},
           {"qos TRUE\nqos_swe_sl2vl 0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,15\n",
            "error qos.dropped opensm.conf:2: on switch ports, VL15 takes SL15"},
           {"qos TRUE\nqos_sl2vl 0,2,10,0,0,0,0,0,0,0,0,0,0,0,0,0\n",
            "warning qos.folded opensm.conf:2: on ports with 8 data lanes, VL10 folds onto VL2"},
           {"qos TRUE\nqos_vlarb_low 0:64\n" + map,
            "warning qos.starved opensm.conf:2,opensm.conf:3: VL1 has no weight"},
           {"qos TRUE\nqos_high_limit 255\n" + map,
            "warning qos.starved opensm.conf:2: the high limit of 255 is unbounded"},
           {"qos TRUE\nqos_vlarb_low 1:64,1:64,1:64,1:64,1:64,1:64,1:64,1:64,0:64\n" + map,
            "warning qos.truncated opensm.conf:2: on ports that hold 8 entries, the low table"},
           {"qos TRUE\nqos_vlarb_low 1:300\n" + map, "warning qos.wrapped opensm.conf:2"},
           {"qos TRUE\nqos_vlarb_low 1:064\n" + map, "warning qos.misread opensm.conf:2"},
           {"qos TRUE\nrouting_engine lash\n" + map, "error qos.routing-engine opensm.conf:2"},
           {"\nlid_range 1-100\n", "warning qos.unknown-key opensm.conf:2"},
           {"VL14: initial credit 16, high water 12\nvl7_initial_credit 8\n",
            "warning qos.credits-unsettable opensm.conf:1,opensm.conf:2"},
       }) {
    EXPECT_THAT(lint_site(options), ElementsAre(StartsWith(expected))) << options;
  }
}

TEST(Lint, ARuleIntoALaneWithNoWeightIsAnError) {
  EXPECT_THAT(lint_site("qos TRUE\nqos_sl2vl 0,0,2,0,0,0,0,0,0,0,0,0,0,0,0,0\nqos_vlarb_low 2:0\n",
                        "qos-ulps\ndefault: 0\niser: 2\nend-qos-ulps\n"),
              ElementsAre(AllOf(StartsWith("error qos.starved"), HasSubstr("rules.conf:3"))));
}

TEST(Lint, FindsDiscardedFilesAndShadowedRules) {
  EXPECT_THAT(lint_site("qos TRUE\n", "qos-ulps\niser: 2\nend-qos-ulps\n"),
              ElementsAre(StartsWith("error qos.policy-rejected rules.conf")));
  EXPECT_THAT(lint_site("qos TRUE\n", "", "p=0x10 ALL\n"),
              ::testing::Contains(StartsWith("error qos.partitions-rejected partitions.conf:1")));
  EXPECT_THAT(
      lint_site("qos TRUE\n", "qos-ulps\ndefault: 0\nsdp: 1\nsdp, port-num 80: 2\nend-qos-ulps\n"),
      ElementsAre(AllOf(StartsWith("warning qos.unreachable-rule rules.conf:4,rules.conf:3"),
                        HasSubstr("never matches"))));
  EXPECT_THAT(lint_site("qos TRUE\n", "qos-ulps\ndefault: 0\nipoib: 1\niser: 2\nend-qos-ulps\n"),
              ElementsAre(HasSubstr("misses every query with the default P_Key")));
  EXPECT_THAT(lint_site("qos TRUE\n", "qos-ulps\ndefault: 0\niser: 2\nipoib: 1\nend-qos-ulps\n"),
              IsEmpty());
}

TEST(Lint, SaysWhatElseAMatchForIpoibTakesAndWhichPartitionsItMisses) {
  const auto warnings = [](const std::string& rest, const std::string& partitions) {
    const Policy policy = parse_policy("p.yaml",
                                       "classes:\n- {name: ip, sl: 1, share: 50%, match: [ipoib]}\n"
                                       "- {name: rest, sl: 0, share: 50%, default: true" +
                                           rest + "}\n");
    const Report report =
        lint(subject_of(policy, draft(policy, {.base = site_files("", "", partitions)})));
    return testing::findings_of(report, "qos.ipoib-match");
  };
  const std::string one = "Default=0x7fff, ipoib : ALL=full;\n";
  EXPECT_THAT(warnings("", one).at(0).message, HasSubstr("lustre"));
  EXPECT_THAT(warnings(", match: [rdma-cm]", one), IsEmpty());
  EXPECT_THAT(warnings(", match: [rdma-cm]", one + "b=0x12, ipoib : ALL=full;\n").at(0).message,
              HasSubstr("0x12"));
}

TEST(Lint, FindsTheShadowedRulesThatComparingEveryPairFinds) {
  std::mt19937 random(1);
  struct Written {
    unsigned first_service, last_service, first_guid, last_guid;
  };
  std::vector<Written> written;
  std::string groups;
  std::string rules;
  for (unsigned i = 0; i < 2500; ++i) {
    const unsigned service = 1 + random() % 300;
    const unsigned guid = 1 + random() % 300;
    const Written& each = written.emplace_back(
        Written{service, service + unsigned(random() % 9), guid, guid + unsigned(random() % 30)});
    groups += fmt::format("port-group\nname: g{}\nport-guid: {}-{}\nend-port-group\n", i, guid,
                          each.last_guid);
    rules += fmt::format(
        "qos-match-rule\nservice-id: {}-{}\nsource: g{}\nqos-level-name: "
        "DEFAULT\nend-qos-match-rule\n",
        service, each.last_service, i);
  }
  std::size_t shadowed = 0;
  for (auto rule = written.begin(); rule != written.end(); ++rule) {
    shadowed += std::any_of(written.begin(), rule, [&](const Written& wide) {
      return wide.first_service <= rule->first_service && wide.last_service >= rule->last_service &&
             wide.first_guid <= rule->first_guid && wide.last_guid >= rule->last_guid;
    });
  }
  const Report report = lint(
      site_subject(site_files("qos TRUE\n",
                              "port-groups\n" + groups +
                                  "end-port-groups\nqos-levels\nqos-level\nname: DEFAULT\nsl: 0\n"
                                  "end-qos-level\nend-qos-levels\nqos-match-rules\n" +
                                  rules + "end-qos-match-rules\n",
                              "")));
  EXPECT_GT(shadowed, 100U);
  EXPECT_EQ(testing::findings_of(report, "qos.unreachable-rule").size(), shadowed);
}

TEST(Lint, ExplainsWhyAPartitionsSlHasNoEffect) {
  const std::string partitions = "Default=0x7fff, ipoib: SELF=full;\njobs=0x10, sl=3 : ALL=full;\n";
  const Report report = lint(site_subject(site_files("qos TRUE\n", "", partitions)));
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_THAT(report.findings[0].fix, HasSubstr("NCCL_IB_SL=3"));
  EXPECT_THAT(lint_site("qos TRUE\n", "qos-ulps\ndefault: 0\nend-qos-ulps\n", partitions),
              ElementsAre(HasSubstr("the policy overrides that with SL0")));
}

TEST(Lint, NamesThePortsWithFewerLanes) {
  testing::Builder tree = testing::fat_tree(4);
  for (const NodeId id : tree.snapshot.fabric.ids()) {
    for (Port& port : tree.snapshot.fabric.node(id).ports) {
      if (port.settings) port.settings->capabilities |= number(Capability::sl_mapping);
    }
  }
  tree.port("node00003 mlx5_0/1").settings->vl_capability = 4;
  const auto files = site_files("qos TRUE\nqos_sl2vl 0,1,5,0,0,0,0,0,0,0,0,0,0,0,0,0\n");
  EXPECT_THAT(told(lint(site_subject(files, &tree.snapshot))),
              ElementsAre(AllOf(HasSubstr("leaf002/1"), HasSubstr("node00003 mlx5_0/1"),
                                HasSubstr("on 2 ports with 4 data lanes, VL5 folds onto VL1"))));
}

TEST(Lint, SaysWhatItAssumedOfADump) {
  const Snapshot dump = testing::fat_tree(4).as_dump().snapshot;
  const Report report = lint(drafted(four_classes(), {.snapshot = &dump}));
  ASSERT_EQ(report.not_checked.size(), 2U);
  EXPECT_THAT(report.not_checked[0].why, HasSubstr("assumed 8 data lanes, 8 arbitration entries"));
  EXPECT_THAT(report.not_checked[1].what, HasSubstr("high limit works on 6 Quantum switches"));
}

TEST(LintPolicy, PointsIntoThePolicy) {
  EXPECT_THAT(
      told(lint(drafted(four_classes("tables:\n  routers:\n    vlarb_low: 0:64,1:64\n")))),
      ElementsAre(AllOf(StartsWith("error qos.starved p.yaml:4:5,p.yaml:8:5: on router ports"),
                        HasSubstr("class 'storage'"))));
  EXPECT_THAT(told(lint(drafted(four_classes("tables: {all: {vlarb_low: '0:64,1:64,2:64'}}")))),
              ElementsAre(HasSubstr("'gpu' gets 33.3% instead of 60%")));
  EXPECT_THAT(told(lint(drafted(four_classes("fabric: {data_vls: 2}")))),
              ElementsAre(StartsWith("error qos.folded p.yaml:4:5: 4 classes need a lane each")));
}

TEST(LintPolicy, FindsClassesThatARawTablePutsOnOneLane) {
  const Subject subject = drafted(parse_policy("p.yaml", R"(classes:
  - {name: gpu, sl: 1, share: 50%}
  - {name: storage, sl: 2, share: 25%}
  - {name: bulk, sl: 0, share: 25%}
tables: {all: {sl2vl: "0,1,1,0,0,0,0,0,0,0,0,0,0,0,0,0", vlarb_low: "0:64,1:192"}}
)"));
  EXPECT_THAT(told(lint(subject)), ElementsAre(StartsWith("warning qos.folded p.yaml:5")));
  EXPECT_EQ(predict(subject).exit_status(), 1);
}

TEST(LintPolicy, SaysWhatWasAchievedWhenSharesDoNotFit) {
  const Policy policy =
      parse_policy("p", "classes: [{name: a, sl: 0, share: 1%}, {name: b, sl: 1}]");
  EXPECT_THAT(told(lint(drafted(policy))), ElementsAre(AllOf(StartsWith("warning qos.share-missed"),
                                                             HasSubstr("'a' gets 3.4"))));
}

TEST(LintPolicy, FindsAPortGroupWithNoPortOnThisFabric) {
  const testing::Builder tree = testing::fat_tree(4);
  const Policy policy =
      parse_policy("p",
                   "classes: [{name: a, sl: 0, match: [{source: gone}, {destination: here}]}]\n"
                   "port_groups:\n  here: {ports: [node00001 mlx5_0/P1]}\n  gone: [0x99]\n");
  EXPECT_THAT(told(lint(drafted(policy, {.snapshot = &tree.snapshot}))),
              ElementsAre(StartsWith("warning qos.unreachable-rule p:4")));
}

TEST(LintPolicy, ComparesCreditsWithTheBandwidthDelayProduct) {
  const auto credits = [](const std::string& more) {
    return lint(drafted(four_classes(
        "credits: {link_rate: 400Gbit, cable_length: 100m, buffer_size: 256KiB" + more + "}")));
  };
  // 50,000 bytes on the cable and two packets are 910 credits; an eighth of the buffer is 512.
  const Report eight = credits("");
  EXPECT_THAT(told(eight), ElementsAre(AllOf(HasSubstr("has 512 credits"), HasSubstr("needs 910"),
                                             HasSubstr("less than the share of 'gpu'"))));
  EXPECT_THAT(eight.findings.back().fix, HasSubstr("'operational_vls: 4'"));
  EXPECT_THAT(told(credits(", operational_vls: 4")), IsEmpty());
}

TEST(Predict, ShowsSharesAndWaits) {
  const Subject subject = drafted(four_classes("fabric: {link_rate: 100Gbit}"));
  EXPECT_THAT(predict(subject).tables.at(0).rows.at(2),
              ElementsAre("storage", "2", "2", "low", "30%", "30%", "0.9 to 2.2%", "100%",
                          "2.29 us", "44.2 us to 86.2 us"));
  EXPECT_EQ(predict(subject, {"GPU"}).tables.at(0).rows.at(1).at(5), "75%");
  EXPECT_THAT(testing::error_of([&] { predict(subject, {"gpus"}); }), HasSubstr("no class 'gpus'"));
}

TEST(Predict, BlamesTheHighLimitWhenHighPriorityGetsHalf) {
  const auto files = site_files(
      "qos TRUE\nqos_sl2vl 0,1,0,0,0,0,0,0,0,0,0,0,0,0,0,0\nqos_vlarb_high 1:255\n"
      "qos_vlarb_low 0:64\nqos_high_limit 0\n");
  EXPECT_THAT(told(predict(site_subject(files)), Severity::info),
              ElementsAre("info qos.high-limit opensm.conf:3,opensm.conf:5: high-priority traffic "
                          "gets only 50% of a busy link, because the high limit is 0"));
}

TEST(Predict, GuaranteesNothingToClassesThatFoldTogether) {
  const Policy policy =
      parse_policy("p", "classes: [{name: a, sl: 0, vl: 0}, {name: b, sl: 1, vl: 8}]");
  const Report report = predict(drafted(policy));
  EXPECT_EQ(report.tables.at(0).rows.at(1).at(5), "0 to 100%");
  EXPECT_EQ(report.exit_status(), 1);
}

}  // namespace
}  // namespace ibwarden::qos
