#include <gmock/gmock.h>

#include "ibwarden/qos/import.hpp"
#include "policy_support.hpp"

namespace ibwarden::qos {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::string emit_error(const Policy& policy, EmitOptions options = {}) {
  options.folder = "/out";
  return testing::error_of([&] { emit(policy, options); });
}

std::string merged_into(const std::string& base, const std::string& more = "") {
  return emit(four_classes(more), {"/out", site_files(base)}).files.options.bytes;
}

std::string lanes_of_policy(const std::string& classes) {
  const Policy policy = parse_policy("p", "classes: " + classes);
  return opensm::spelled(emit(policy, {"/out"}).compiled.sl_to_vl);
}

TEST(Emit, MapsEverySlOntoTheFewestLanes) {
  EXPECT_EQ(lanes_of_policy("[{name: a, sl: 9}, {name: b, sl: 5, default: true}]"),
            "0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0");
  EXPECT_EQ(lanes_of_policy("[{name: a, sl: 0}, {name: b, sl: 1, default: true}]"),
            "0,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1");
  // VL1 is free in name only: VL9 folds onto it.
  EXPECT_EQ(lanes_of_policy("[{name: a, sl: 0}, {name: b, sl: 1}, {name: c, sl: 4, vl: 9}]"),
            "0,2,0,0,9,0,0,0,0,0,0,0,0,0,0,0");
}

TEST(Emit, ClearsOpenSmsDefaultHighTable) {
  const Policy policy = parse_policy("p", "classes: [{name: a, sl: 0}, {name: b, sl: 1}]");
  for (const auto& set : opensm::parse_config(emit(policy, {"/out"}).files).options.table_sets) {
    EXPECT_TRUE(lanes_of(set.high.value).none());
  }
}

TEST(Emit, PutsServiceIdsBeforePartitions) {
  const Policy policy = parse_policy(
      "p", "classes: [{name: ip, sl: 0, match: [ipoib]}, {name: DEFAULT, sl: 2, match: [iser]}]");
  const opensm::Config config = opensm::parse_config(emit(policy, {"/out"}).files);
  ASSERT_EQ(config.policy->rules.size(), 2U);
  EXPECT_EQ(config.policy->rules[0].level.sl, 2);
  EXPECT_EQ(config.policy->default_level.sl, 0);
}

TEST(Emit, RefusesMoreClassesThanLanesAndSuggestsAMerge) {
  EXPECT_EQ(emit_error(four_classes("fabric: {data_vls: 2}")),
            "p.yaml:4:5: 4 classes need a lane each, and the smallest port has only 2 data lanes; "
            "merge 'bulk', 'storage' and 'gpu' (the smallest shares)");
  EXPECT_THAT(emit_error(four_classes(), {.base = site_files("max_op_vls 2\n")}),
              AllOf(HasSubstr("max_op_vls allows only 2"), HasSubstr("operational_vls")));
  EXPECT_THAT(emit_error(four_classes("fabric: {arbitration_entries: 2}")),
              HasSubstr("each class needs an entry"));
}

TEST(Emit, TakesTheSmallestPortFromASnapshot) {
  testing::Builder tree = testing::fat_tree(4);
  const Policy policy = four_classes("fabric: {data_vls: 8}");
  tree.port("leaf002/1").settings->arbitration_low_capacity = 3;
  EXPECT_EQ(emit(policy, {"/out", {}, &tree.snapshot}).compiled.arbiter.low.size(), 3U);
  tree.port("leaf002/1").settings->operational_vls = 2;
  EXPECT_THAT(emit_error(policy, {.snapshot = &tree.snapshot}), HasSubstr("only 2 data lanes"));
  const Policy raised = four_classes("credits: {operational_vls: 4}");
  EXPECT_EQ(emit_error(raised, {.snapshot = &tree.snapshot}), "no error");
}

TEST(Emit, RefusesUnderARoutingEngineThatOwnsTheSls) {
  EXPECT_THAT(emit_error(four_classes(), {.base = site_files("\nrouting_engine ftree,dfsssp\n")}),
              StartsWith("opensm.conf:2: the routing engine dfsssp"));
}

TEST(Emit, RefusesToCutOffSl0TheManagerOrAPartition) {
  const Policy policy =
      four_classes("tables: {adapters: {sl2vl: '0,1,2,3,7,15,0,0,0,0,0,0,0,0,0,0'}}");
  EXPECT_EQ(emit_error(policy), "no error");
  EXPECT_THAT(emit_error(policy, {.base = site_files("sm_sl 4\n")}),
              HasSubstr("SL4 would have no weight, which cuts off traffic to the subnet manager"));
  EXPECT_THAT(emit_error(policy, {.base = site_files("", "", "p=0x10, sl=5 : ALL;\n")}),
              HasSubstr("SL5 would be dropped, which cuts off partition 'p'"));
  EXPECT_THAT(emit_error(four_classes("tables: {all: {vlarb_low: '1:64,2:64'}}")),
              StartsWith("p.yaml:6:16: on adapter ports, SL0 would have no weight"));
  EXPECT_THAT(
      emit_error(parse_policy("p", "classes: [{name: a, sl: 0}, {name: m, sl: 15, vl: 15}]")),
      HasSubstr("'m' is pinned to VL15"));
}

TEST(EmitIntoBase, ReplacesEveryTableKeyAndKeepsTheRest) {
  const std::string text = merged_into(
      "# site\r\nsm_priority 13\nqos FALSE\n  qos_ca_sl2vl 7,7\nqos_sw2sw_vlarb_low 0:1\n"
      "qos_policy_file /etc/site/rules.conf\nmax_op_vls 4\nqos true\nvendor_thing 1");
  EXPECT_THAT(text, AllOf(StartsWith("# site\r\nsm_priority 13\n"), HasSubstr("\nqos TRUE\n"),
                          HasSubstr("\nqos_policy_file /etc/site/rules.conf\nmax_op_vls 4\n"
                                    "vendor_thing 1\n")));
  for (const char* gone : {"FALSE", "qos true", "7,7", "sw2sw", "/out"}) {
    EXPECT_THAT(text, Not(HasSubstr(gone)));
  }
}

TEST(EmitIntoBase, ChangesMaxOpVlsOnlyWhenAsked) {
  EXPECT_THAT(merged_into("", "fabric: {data_vls: 4}"), Not(HasSubstr("max_op_vls")));
  EXPECT_THAT(merged_into("max_op_vls 2\n", "credits: {operational_vls: 4}"),
              AllOf(HasSubstr("max_op_vls 3\n"), Not(HasSubstr("max_op_vls 2"))));
}

TEST(EmitIntoBase, ASecondMergeChangesNothing) {
  const std::string credits = "credits: {packet_life_time: 1ms}";
  const std::string once = merged_into("lmc 1\nqos_policy_file (null)\nqos_sl2vl 1\n", credits);
  EXPECT_EQ(merged_into(once, credits), once);
}

TEST(Import, KeepsEachPortTypesTablesAsOpenSmReadsThem) {
  const opensm::Config site = opensm::parse_config(
      site_files("qos TRUE\nqos_sl2vl 0,1,010,17\nqos_vlarb_low 0:300,1:0x40\nqos_ca_high_limit 6\n"
                 "qos_rtr_vlarb_high 1:7\nmax_op_vls 3\nhead_of_queue_lifetime "
                 "0x0d\npacket_life_time 0x14\n"));
  const Policy policy = parse_policy("p", import_policy(site).policy);
  const opensm::Config again = opensm::parse_config(emit(policy, {"/out"}).files);
  for (const opensm::PortKind kind : opensm::kPortKinds) {
    for (const unsigned lanes : {2U, 8U, 15U}) {
      const opensm::PortFacts port{.kind = kind, .link_vls = lanes, .low_capacity = 32};
      EXPECT_EQ(opensm::program(again.options, port), opensm::program(site.options, port));
    }
  }
}

TEST(Import, RecoversSharesAndTheOrderOfRules) {
  const Imported imported = import_policy(opensm::parse_config(site_files(
      "qos TRUE\nqos_sl2vl 0,1,2\nqos_vlarb_high 0:0\nqos_vlarb_low 0:64,1:128,2:192,2:128\n",
      "qos-ulps\ndefault: 0\nipoib: 1\niser: 2\nsrp, target-port-guid 0x12: 2\nend-qos-ulps\n")));
  EXPECT_TRUE(imported.losses.empty());
  const Policy policy = parse_policy("p", imported.policy);
  EXPECT_NEAR(*policy.class_on(ServiceLevel{2})->share, 0.625, 1e-9);
  const opensm::Config again = opensm::parse_config(emit(policy, {"/out"}).files);
  const auto& rules = again.policy->rules;
  ASSERT_EQ(rules.size(), 3U);
  EXPECT_EQ(rules[0].pkeys, (opensm::Ranges{{0x7fff, 0x7fff}}));
  EXPECT_EQ(rules[1].service_ids, (opensm::Ranges{{0x0106'0cbc, 0x0106'0cbc}}));
  EXPECT_EQ(again.policy->groups.at(rules[2].destinations.at(0)).guids, (opensm::Ranges{{18, 18}}));
}

TEST(Import, KeepsTheMembersOfAGroupWhosePartitionIsRenamed) {
  const Imported imported = import_policy(opensm::parse_config(site_files(
      "qos TRUE\n",
      "port-groups\nport-group\nname: g\npartition: \"team+a\"\nend-port-group\nend-port-groups\n"
      "qos-ulps\ndefault: 0\nend-qos-ulps\n",
      "team+a=0x10: ALL=full;\n")));
  const Emitted emitted = emit(parse_policy("p.yaml", imported.policy), {"/out"});
  const opensm::PortGroup group = opensm::parse_config(emitted.files).policy.value().groups.at(0);
  EXPECT_TRUE(opensm::contains(group.pkeys, 0x10));
}

TEST(Import, SaysWhatItLeavesOut) {
  const Imported imported = import_policy(
      opensm::parse_config(site_files("qos TRUE\n",
                                      "qos-levels\nqos-level\nname: DEFAULT\nsl: 1\nrate-limit: "
                                      "3\nend-qos-level\nend-qos-levels\n")));
  ASSERT_EQ(imported.losses.size(), 1U);
  EXPECT_THAT(imported.losses[0], AllOf(StartsWith("rules.conf:"), HasSubstr("rate limit")));
}

}  // namespace
}  // namespace ibwarden::qos
