#include <gmock/gmock.h>

#include "ibwarden/qos/opensm/running.hpp"
#include "policy_support.hpp"
#include "support/programmed.hpp"

namespace ibwarden::qos {
namespace {

using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Key;
using ::testing::Not;
using ::testing::Pair;

constexpr const char* kGpuAndBulk = R"(classes:
  - {name: gpu,  sl: 1, share: 75%, match: [nvme-of]}
  - {name: bulk, sl: 0, share: 25%, default: true}
)";

// A master that runs two lanes, though no file says so.
class OmittedKeys : public ::testing::Test {
 protected:
  OmittedKeys() { run_master(two); }

  void run_master(const Policy& policy, const std::string& running = "max_op_vls 2\n") {
    files = draft(policy, {.folder = "/etc/opensm"}).files;
    run_master_on_files(running);
  }
  void run_master_on_files(const std::string& running) {
    opensm::Files own = files;
    own.options.bytes += running;
    const opensm::Config config = opensm::parse_config(own);
    testing::program_fabric(tree.snapshot, config.options);
    testing::answer_paths(
        tree.snapshot, config,
        drift::path_queries(drift::intent_of(opensm::parse_config(files)), tree.snapshot));
  }
  // With a policy, with a base, and with the files alone.
  std::vector<Report> checks(const Policy& policy) const {
    return {drift::check(drift::intent_of(policy, std::nullopt, tree.snapshot), tree.snapshot),
            drift::check(drift::intent_of(policy, files, tree.snapshot), tree.snapshot),
            check_of_files()};
  }
  Report check_of_files() const {
    return drift::check(drift::intent_of(opensm::parse_config(files)), tree.snapshot);
  }
  Emitted merged(const Policy& policy, const std::string& base) const {
    return emit(policy, {"/out", site_files(base), &tree.snapshot});
  }

  testing::Builder tree = testing::fat_tree(4);
  Policy two = parse_policy("p.yaml", kGpuAndBulk);
  opensm::Files files;
};

TEST_F(OmittedKeys, ValuesInForceAreThoseOfMostPorts) {
  run_master(two, "max_op_vls 2\nleaf_head_of_queue_lifetime 0x11\nvl_stall_count 5\n");
  tree.port("leaf001/1").settings->head_of_queue_lifetime = 3;
  tree.port("leaf001/1").settings->operational_vls = 8;
  tree.snapshot.managers->front().runs_qos = true;
  EXPECT_THAT(opensm::values_in_force(tree.snapshot),
              IsSupersetOf({Pair("max_op_vls", "2"), Pair("leaf_head_of_queue_lifetime", "17"),
                            Pair("head_of_queue_lifetime", "18"), Pair("vl_stall_count", "5"),
                            Pair("leaf_vl_stall_count", "7"), Pair("packet_life_time", "18"),
                            Pair("subnet_timeout", "18"), Pair("overrun_errors_threshold", "8"),
                            Pair("sm_sl", "0"), Pair("qos", "TRUE")}));
  run_master(two, "max_op_vls 4\n");
  EXPECT_EQ(opensm::values_in_force(tree.snapshot).at("max_op_vls"), "5");
}

TEST_F(OmittedKeys, WhatASnapshotCannotShowIsLeftOut) {
  tree.snapshot.origin.simulated = true;
  const auto values = opensm::values_in_force(tree.snapshot);
  EXPECT_THAT(values, Contains(Key("head_of_queue_lifetime")));
  EXPECT_THAT(values, Not(Contains(Key("subnet_timeout"))));
  EXPECT_THAT(values, Not(Contains(Key("qos"))));
  EXPECT_TRUE(opensm::values_in_force(tree.as_dump().snapshot).empty());
}

TEST_F(OmittedKeys, TwoClassesPassOnTwoLanes) {
  for (const Report& report : checks(two)) EXPECT_EQ(report.exit_status(), 0);
}

TEST_F(OmittedKeys, ClassesThatShareALaneNeverPass) {
  run_master(four_classes());
  for (const Report& report : checks(four_classes())) {
    EXPECT_EQ(report.exit_status(), 1);
    EXPECT_THAT(report.findings, Contains(Field(&Finding::rule, "qos.port-setting-drift")));
    EXPECT_THAT(report.findings, Not(Contains(Field(&Finding::rule, "qos.sl2vl-drift"))));
  }
}

TEST_F(OmittedKeys, LanesThatASiteSetUpAndThatMeetNeverPassButStockTablesDo) {
  files = site_files("qos TRUE\n");
  run_master_on_files("max_op_vls 2\n");
  EXPECT_EQ(check_of_files().exit_status(), 0);
  for (const char* line : {"qos_vlarb_low 0:64,1:64,2:128\n", "qos_sl2vl 0,1,2\n"}) {
    files = site_files(std::string("qos TRUE\n") + line);
    run_master_on_files("max_op_vls 2\n");
    EXPECT_EQ(check_of_files().exit_status(), 1) << line;
  }
}

TEST_F(OmittedKeys, PortsThatDisagreeNeverPass) {
  tree.port("leaf001/1").settings->operational_vls = 8;
  for (const Report& report : checks(two)) {
    const auto found = testing::findings_of(report, "qos.port-setting-drift");
    ASSERT_EQ(found.size(), 1);
    EXPECT_EQ(testing::places_of(found[0]), std::vector<std::string>{"leaf001/1"});
  }
}

TEST_F(OmittedKeys, AKeyThatIsWrittenIsStillHeldTo) {
  files.options.bytes += "max_op_vls 5\n";
  EXPECT_EQ(check_of_files().exit_status(), 1);
}

TEST_F(OmittedKeys, TheMergedFileKeepsTheRunningLanesAndMergesAgainUnchanged) {
  const Emitted first = merged(two, "sm_priority 3\n");
  EXPECT_EQ(first.target.data_vls, 2);
  EXPECT_THAT(first.files.options.bytes, HasSubstr("\nmax_op_vls 2\n"));
  EXPECT_EQ(merged(two, first.files.options.bytes).files.options.bytes, first.files.options.bytes);
  run_master(two, "");
  EXPECT_THAT(merged(two, "").files.options.bytes, Not(HasSubstr("max_op_vls")));
  EXPECT_THAT(merged(two, "ar_mode 3\n").files.options.bytes, HasSubstr("\nmax_op_vls 5\n"));
}

TEST_F(OmittedKeys, MoreClassesThanLanesAreRefusedUnlessThePolicyAsksForLanes) {
  EXPECT_THAT(testing::error_of([&] { merged(four_classes(), ""); }), HasSubstr("operational_vls"));
  const Policy asking = four_classes("credits: {operational_vls: 4}\n");
  EXPECT_THAT(merged(asking, "").files.options.bytes, HasSubstr("\nmax_op_vls 3\n"));
  EXPECT_THAT(testing::error_of([&] { merged(asking, "max_op_vls_ca 2\n"); }),
              HasSubstr("max_op_vls_ca"));
}

TEST_F(OmittedKeys, LintAndPredictTakeTheLanesThatRunOrElseNvidiasDefault) {
  const auto lanes = [](const std::string& conf, const Snapshot* snapshot) {
    return subject_of(opensm::parse_config(site_files(conf)), {}, snapshot).target.data_vls;
  };
  EXPECT_EQ(lanes("qos TRUE\n", &tree.snapshot), 2);
  EXPECT_EQ(lanes("qos TRUE\n", nullptr), 8);
  EXPECT_EQ(lanes("ar_mode 3\n", nullptr), 2);
  EXPECT_THAT(testing::error_of([] { emit(four_classes(), {"/out", site_files("ar_mode 3\n")}); }),
              HasSubstr("2 data lanes"));
}

TEST_F(OmittedKeys, TheMasterSaysWhetherAnOmittedQosIsOn) {
  std::string& conf = files.options.bytes;
  conf.erase(conf.find("\nqos TRUE"), std::string("\nqos TRUE").size());
  run_master_on_files("qos TRUE\nmax_op_vls 2\n");
  tree.snapshot.managers->front().runs_qos = false;
  EXPECT_EQ(check_of_files().exit_status(), 1);
  tree.snapshot.managers->front().runs_qos = true;
  EXPECT_EQ(check_of_files().exit_status(), 0);
  conf += "qos=TRUE\n";
  EXPECT_EQ(check_of_files().exit_status(), 1);
}

TEST_F(OmittedKeys, TablesLeftBehindByAMasterWithQosOffDoNotPass) {
  tree.snapshot.managers->front().runs_qos = false;
  for (const Report& report : checks(two)) {
    EXPECT_EQ(testing::findings_of(report, "qos.disabled").size(), 1);
    EXPECT_EQ(report.exit_status(), 1);
  }
}

TEST_F(OmittedKeys, ALimitByTypeHoldsOnBothEndsOfItsLinks) {
  files.options.bytes += "max_op_vls 4\nmax_op_vls_ca 2\n";
  run_master_on_files("");
  EXPECT_EQ(tree.port("leaf001/1").settings->operational_vls, 2);
  EXPECT_EQ(tree.port("spine001/1").settings->operational_vls, 8);
  EXPECT_EQ(check_of_files().exit_status(), 0);
  run_master_on_files("max_op_vls_ca 0\n");
  EXPECT_EQ(check_of_files().exit_status(), 1);
}

}  // namespace
}  // namespace ibwarden::qos
