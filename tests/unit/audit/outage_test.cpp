#include "ibwarden/audit/outage.hpp"

#include <gmock/gmock.h>

#include "ibwarden/text/strings.hpp"
#include "support/clos.hpp"
#include "support/routed.hpp"

namespace ibwarden::audit {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

// gpu1-3 are on leaf1, gpu4-6 on leaf2, and so on. Ports 4 to 6 of a leaf lead to the spines.
class WhatIf : public ::testing::Test {
 protected:
  void without(const std::vector<std::string>& words, const char* hosts = nullptr) {
    const Fabric& fabric = site.snapshot.fabric;
    std::optional<HostPorts> chosen;
    if (hosts != nullptr) chosen = Resolver(fabric).host_ports(hosts);
    report = what_if(site.snapshot, outage_named(fabric, words), chosen);
  }

  std::string list(std::string_view key) const {
    const text::Json details = report.details;
    const text::Json& hosts = details.at("host_lists").at(key);
    return hosts.is_null() ? "not known" : hosts.as_string();
  }

  // "leaf1 300 200", in Gb/s.
  std::vector<std::string> uplinks() const {
    const text::Json details = report.details;
    std::vector<std::string> lines;
    for (const text::Json& one : details.at("uplinks").as_array()) {
      lines.push_back(fmt::format("{} {:.0f} {:.0f}", one.at("node").as_string(),
                                  one.at("bits_per_second_before").as_double() / 1e9,
                                  one.at("bits_per_second_after").as_double() / 1e9));
    }
    return lines;
  }

  std::string faults() const {
    std::vector<std::string> rules;
    for (const Finding& finding : report.findings) {
      if (finding.severity != Severity::info) rules.push_back(finding.rule);
    }
    return text::join(rules, " ");
  }

  std::vector<std::string> places(std::string_view rule) const {
    return testing::places_of(testing::findings_of(report, rule).at(0));
  }

  std::string unchecked() const {
    std::string all;
    for (const NotChecked& entry : report.not_checked) all += entry.what + "\n";
    return all;
  }

  void manage(const std::vector<std::pair<const char*, ManagerState>>& managers) {
    site.snapshot.managers.emplace();
    for (const auto& [port, state] : managers) {
      site.snapshot.managers->push_back({.port = site.ref(port), .state = state});
    }
  }

  testing::Builder site = testing::clos({.leaves = 3, .spines = 3});
  Report report;
};

TEST_F(WhatIf, OneSpineOfThreeCostsOnlyBandwidthByEachCablesOwnRate) {
  site.slow("leaf2/5", "1xEDR");
  without({"spine2"});
  EXPECT_EQ(report.exit_status(), 0);
  EXPECT_EQ(list("cut_off"), "");
  EXPECT_THAT(uplinks(), ElementsAre("leaf1 300 200", "leaf2 225 200", "leaf3 300 200"));
}

TEST_F(WhatIf, ALeafCutsOffItsHostsWhetherItOrItsUplinksGo) {
  for (const auto& words : {std::vector<std::string>{"leaf2"}, {"leaf2/4", "spine2/2", "spine3"}}) {
    without(words);
    EXPECT_EQ(list("cut_off"), "gpu[4-6]");
    EXPECT_EQ(faults(), "outage.cut-off");
  }
}

TEST_F(WhatIf, ASpineThatLeadsNowhereElseIsNoBandwidth) {
  without({"spine1/2", "spine1/3"});
  EXPECT_THAT(uplinks(), ElementsAre("leaf1 300 200", "leaf2 300 200", "leaf3 300 200"));
}

TEST_F(WhatIf, ACoreCostsTheSpinesBandwidth) {
  site = testing::clos({.pods = 2, .cores = 2});
  without({"core1"});
  EXPECT_THAT(places("outage.less-bandwidth"), ElementsAre("spine1", "spine3"));
  EXPECT_EQ(faults(), "outage.less-bandwidth");
}

TEST_F(WhatIf, AHostIsCutOffOnlyWithItsLastWorkingPort) {
  site = testing::clos({.leaves = 6, .spines = 3, .rails = 2});
  without({"leaf3", "gpu4:mlx5_1"});
  EXPECT_EQ(list("cut_off"), "gpu4");
  EXPECT_EQ(list("degraded"), "gpu[5-6]");
  site.port("gpu5 mlx5_1/1").state = PortState::init;
  without({"leaf3"});
  EXPECT_EQ(list("cut_off"), "gpu5");
}

TEST_F(WhatIf, ALinkThatIsNotActiveIsNoWayRound) {
  site.port("leaf2/6").state = PortState::init;
  without({"leaf2/4", "leaf2/5"});
  EXPECT_EQ(list("cut_off"), "gpu[4-6]");
}

TEST_F(WhatIf, OnlyNewSinglePointsAreNamed) {
  site = testing::clos({.leaves = 4, .spines = 3});
  site.cut("leaf1/5").cut("leaf1/6");
  without({"leaf2/5", "leaf2/6"});
  EXPECT_THAT(places("outage.single-point"), UnorderedElementsAre("spine1", "leaf2/4", "spine1/2"));
  without({"leaf2/5", "leaf2/6"}, "gpu[4-5]");
  EXPECT_THAT(faults(), HasSubstr("outage.single-point"));
  without({"leaf2/5", "leaf2/6"}, "gpu[7-12]");
  EXPECT_EQ(faults(), "");
  without({"leaf3/6"});
  EXPECT_EQ(faults(), "");
}

TEST_F(WhatIf, LeavesThatShareNoSpineAreAtRiskThoughCablesJoinThem) {
  site = testing::clos({.leaves = 4, .spines = 2});
  site.cut("leaf1/4").cut("leaf3/4");
  without({"leaf2/5"});
  EXPECT_EQ(list("cut_off"), "");
  EXPECT_EQ(list("at_risk"), "gpu[4-6]");
  without({"leaf2/5"}, "gpu[1-2]");
  EXPECT_EQ(list("at_risk"), "gpu[1-2]");
  without({"leaf2/5"}, "gpu[10-12]");
  EXPECT_EQ(list("at_risk"), "");
}

TEST_F(WhatIf, OfARingItSaysThatTheEngineIsNotJudged) {
  site = testing::routed(testing::ring(5));
  without({"s2"});
  EXPECT_EQ(list("cut_off"), "h2");
  EXPECT_EQ(list("at_risk"), "not known");
  EXPECT_EQ(list("rerouted"), "h[1,3]");
}

TEST_F(WhatIf, ChosenHostsAreJudgedAloneAndAMissingOneIsNoPass) {
  without({"leaf3"}, "gpu[1-4]");
  EXPECT_EQ(report.exit_status(), 0);
  without({"leaf3"}, "gpu[6-7]");
  EXPECT_EQ(list("cut_off"), "gpu7");
  without({"spine1"}, "gpu[1-3,99]");
  EXPECT_EQ(list("rerouted"), "");
  EXPECT_EQ(faults(), "outage.unknown-host");
  EXPECT_THAT(uplinks(), ElementsAre("leaf1 300 200"));
  without({"spine1"}, "gpu2");
  EXPECT_EQ(list("rerouted"), "gpu2");
}

TEST_F(WhatIf, EachLostManagerIsJudgedByThoseThatRemain) {
  using enum ManagerState;
  manage({{"gpu1 mlx5_0/1", master}, {"gpu4 mlx5_0/1", standby}, {"gpu7 mlx5_0/1", not_active}});
  const auto faults_without = [&](const std::vector<std::string>& words) {
    without(words, "gpu9");
    return faults();
  };
  EXPECT_EQ(faults_without({"gpu7"}), "");
  EXPECT_EQ(faults_without({"gpu4"}), "outage.manager-lost");
  EXPECT_EQ(faults_without({"leaf1"}), "outage.manager-lost");
  EXPECT_THAT(report.findings.at(0).message, HasSubstr("gpu4 mlx5_0 would have to take over"));
  EXPECT_EQ(faults_without({"gpu4", "leaf1/4", "leaf1/5", "leaf1/6"}), "outage.no-manager");
  manage({{"spine1/0", master}});
  EXPECT_EQ(faults_without({"spine1"}), "outage.no-manager");
  manage({});
  EXPECT_EQ(faults_without({"gpu7"}), "outage.no-manager");
}

TEST_F(WhatIf, WithoutAMajorityTheMastersPieceIsTheFabric) {
  manage({{"gpu5 mlx5_0/1", ManagerState::master}});
  without({"spine*"});
  EXPECT_EQ(list("cut_off"), "gpu[1-3,7-9]");
}

TEST_F(WhatIf, ASweepWithoutManagersStillShowsTheMaster) {
  site.port("gpu1 mlx5_0/1").settings.value().sm_lid = site.port("gpu4 mlx5_0/1").lid;
  without({"leaf2"}, "gpu1");
  EXPECT_EQ(faults(), "outage.no-manager");
  EXPECT_THAT(unchecked(), HasSubstr("standby"));
}

TEST_F(WhatIf, WhatTheSourceLacksIsNeverAnEmptyList) {
  site.snapshot.forwarding.value().erase(site.id("leaf1"));
  without({"spine1"}, "gpu[1-3]");
  EXPECT_EQ(list("rerouted"), "not known");
  EXPECT_EQ(report.exit_status(), 3);
  site.as_dump().snapshot.forwarding.reset();
  without({"spine1"});
  EXPECT_EQ(list("rerouted"), "not known");
  EXPECT_THAT(unchecked(), AllOf(HasSubstr("routes"), HasSubstr("manager")));
  site.snapshot.gaps.push_back({"NodeInfo of the neighbour", "no reply"});
  without({"spine1"});
  EXPECT_EQ(report.exit_status(), 3);
}

TEST_F(WhatIf, ADescriptionCannotMakeAListMeanOtherHosts) {
  site.node("gpu4 mlx5_0").description = "ALL mlx5_0";
  site.node("gpu5 mlx5_0").description = "gpu[1-9];$(id) mlx5_0";
  site.node("gpu6 mlx5_0").description = "gpu6.example.org mlx5_0";
  site.node("gpu7 mlx5_0").description = "MT4129 ConnectX7 Mellanox Technologies";
  without({"leaf2", "leaf3/1"});
  EXPECT_EQ(list("cut_off"), "gpu6");
  EXPECT_EQ(report.findings.at(0).message, "3 hosts and 1 unnamed adapter would be cut off");
  EXPECT_THAT(unchecked(), HasSubstr("the names of 3 "));
}

TEST_F(WhatIf, WordsThatNameNothingAreRefused) {
  site.cut("leaf1/4");
  for (const char* word : {"spine9", "spine[3-4]", "leaf1/4", "leaf1/0", "leaf1/99", ""}) {
    EXPECT_NE(testing::error_of([&] { without({word}); }), "no error") << word;
  }
}

}  // namespace
}  // namespace ibwarden::audit
