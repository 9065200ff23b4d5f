#include "ibwarden/audit/audit.hpp"

#include <gmock/gmock.h>

#include <random>

#include "support/builder.hpp"

namespace ibwarden::audit {
namespace {

using testing::Builder;
using ::testing::ElementsAre;
using testing::fat_tree;
using testing::findings_of;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::places_of;

std::vector<std::string> rules_in(const Builder& fabric) {
  std::vector<std::string> names;
  for (const Finding& finding : audit(fabric.snapshot).findings) names.push_back(finding.rule);
  return names;
}

Finding only(const Builder& fabric, std::string_view rule) {
  const std::vector<Finding> found = findings_of(audit(fabric.snapshot), rule);
  EXPECT_EQ(found.size(), 1U) << rule;
  return found.empty() ? Finding{} : found.front();
}

void count(Builder& fabric, std::string_view port, Counter counter, std::uint64_t value,
           bool saturated = false) {
  if (!fabric.snapshot.counters) fabric.snapshot.counters.emplace();
  (*fabric.snapshot.counters)[fabric.ref(port)].set(counter, value, saturated);
}

TEST(Audit, AHealthyFabricHasNoFindingsAndADumpSaysWhatItLacks) {
  EXPECT_THAT(rules_in(fat_tree(8)), IsEmpty());
  const Report report = audit(fat_tree(8).as_dump().snapshot);
  EXPECT_EQ(report.exit_status(), 0);
  EXPECT_THAT(report.not_checked,
              ::testing::Contains(::testing::Field(&NotChecked::what, "error counters")));
}

TEST(Rates, ALinkBelowWhatBothEndsEnable) {
  const Finding finding = only(fat_tree(8).slow("leaf001/5", "4xFDR"), "link.degraded");
  EXPECT_EQ(finding.message, "runs at 4xFDR (54.5 Gb/s); both ends enable 4xEDR (100 Gb/s)");
  EXPECT_THAT(places_of(finding), ElementsAre("leaf001/5", "spine001/1"));
}

TEST(Rates, TheOddOneInItsCohort) {
  EXPECT_EQ(only(fat_tree(8).limit("leaf001/5", "1xEDR"), "link.degraded").message,
            "runs at 1xEDR (25 Gb/s); the other 31 leaf-spine links run at 4xEDR (100 Gb/s)");
}

TEST(Rates, PlantedFaultsAreAllFoundAndNothingElse) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    auto tree = fat_tree(8);
    std::set<std::string> planted;
    while (planted.size() < 1 + seed % 5) {
      const std::string end = fmt::format("leaf00{}/{}", 1 + random() % 8, 1 + random() % 8);
      planted.insert(end);
      tree.slow(end, std::array{"1xEDR", "4xQDR", "2xEDR"}[random() % 3]);
    }
    if (seed % 2 == 0) tree.as_dump();
    std::set<std::string> found;
    for (const Finding& finding : audit(tree.snapshot).findings) {
      EXPECT_EQ(finding.rule, "link.degraded");
      for (const std::string& place : places_of(finding)) {
        if (place.starts_with("leaf")) found.insert(place);
      }
    }
    EXPECT_EQ(found, planted) << seed;
  }
}

void forget_models(Builder& built) {
  for (const NodeId id : built.snapshot.fabric.ids()) built.snapshot.fabric.node(id).device_id = 0;
}

TEST(Rates, SlowerHostsOfAnotherNameWarnUnlessTheyMayBeOfAnotherModel) {
  auto storage = fat_tree(8);
  for (const char* name : {"oss1", "oss2", "mds"}) {
    const std::string host = fmt::format("node0000{} mlx5_0", name[3] == 0 ? 3 : name[3] - '0');
    storage.limit(host + "/1", "4xFDR").node(host).description = name;
  }
  EXPECT_THAT(rules_in(storage), ElementsAre("link.degraded"));
  forget_models(storage);
  EXPECT_THAT(rules_in(storage), ElementsAre("link.slow-group"));
}

TEST(Rates, ASlowerSwitchWarnsUnlessItMayBeOfAnotherModel) {
  auto tree = fat_tree(8);
  for (int port = 1; port <= 8; ++port) tree.limit(fmt::format("leaf003/{}", port), "4xQDR");
  EXPECT_THAT(rules_in(tree), ElementsAre("link.degraded", "link.degraded"));
  tree.node("leaf003").device_id = 0xbd36;
  EXPECT_THAT(rules_in(tree), IsEmpty());
  forget_models(tree);
  EXPECT_THAT(rules_in(tree), ElementsAre("link.degraded", "link.degraded"));
  tree.node("leaf003").description = "Infiniscale-IV Mellanox Technologies";
  EXPECT_THAT(rules_in(tree), ElementsAre("link.slow-group", "link.slow-group"));
}

TEST(Rates, LostLanesAndSdrNeedNoLikeLink) {
  for (const char* rate : {"1xEDR", "2xEDR", "4xSDR"}) {
    auto tree = fat_tree(4).limit("leaf001/1", rate).as_dump();
    tree.node("node00001 mlx5_0").device_id = 0x1017;
    EXPECT_THAT(places_of(only(tree, "link.degraded")),
                ElementsAre("leaf001/1", "node00001 mlx5_0/1"));
  }
  auto pair = Builder().add_adapter("a").add_adapter("b").cable("a/1", "b/1");
  EXPECT_THAT(rules_in(pair.limit("a/1", "1xEDR")), ElementsAre("link.degraded"));
  EXPECT_THAT(rules_in(pair.limit("a/1", "2xHDR")), IsEmpty());
}

TEST(Rates, AllUplinksAreSlowerThanTheSwitchesOtherLinks) {
  auto tree = fat_tree(2).limit("leaf001/2", "4xFDR").limit("leaf002/2", "4xFDR").as_dump();
  EXPECT_EQ(only(tree, "link.degraded").where.size(), 4U);
}

TEST(States, ADumpsLidsShowAPortThatNoManagerHasSetUp) {
  for (const unsigned lid : {65535, 0}) {
    auto tree = fat_tree(4).as_dump();
    tree.port("node00003 mlx5_0/1").lid = static_cast<Lid>(lid);
    EXPECT_THAT(places_of(only(tree, "link.inactive")),
                ElementsAre("node00003 mlx5_0/1", "leaf002/1"));
  }
}

TEST(Rates, EndsThatDisagree) {
  auto tree = fat_tree(4).as_dump();
  tree.port("spine001/2").rate.width = Width::x1;
  EXPECT_THAT(only(tree, "link.degraded").message, HasSubstr("one end reports 1xEDR"));
}

TEST(ErrorCounters, OnlyTheCablesOwnErrorsBlameIt) {
  auto tree = fat_tree(4);
  count(tree, "leaf001/3", Counter::symbol_errors, 65535, true);
  count(tree, "leaf002/3", Counter::symbol_errors, 2);
  count(tree, "leaf003/3", Counter::remote_physical_errors, 900);
  count(tree, "leaf004/3", Counter::transmit_wait, 1'000'000);
  const Finding errors = only(tree, "link.errors");
  EXPECT_THAT(errors.message, HasSubstr("SymbolErrorCounter 65,535 (saturated)"));
  EXPECT_THAT(places_of(errors), ElementsAre("leaf001/3", "spine001/1"));
  EXPECT_THAT(places_of(only(tree, "link.counters")),
              ElementsAre("leaf003/3", "spine001/3", "leaf002/3", "spine001/2"));
}

TEST(ErrorCounters, ARebootIsNotFlapping) {
  auto tree = fat_tree(4);
  count(tree, "leaf001/1", Counter::link_downed, 40);
  EXPECT_THAT(rules_in(tree), ElementsAre("link.counters"));
  count(tree, "node00001 mlx5_0/1", Counter::link_downed, 39);
  EXPECT_THAT(rules_in(tree), ElementsAre("link.flapping"));
}

TEST(ErrorCounters, ASampleWithoutFecDoesNotAskForASample) {
  auto tree = fat_tree(4);
  count(tree, "leaf001/1", Counter::symbol_errors, 0);
  EXPECT_THAT(audit(tree.snapshot, {.baseline = &tree.snapshot, .elapsed = std::chrono::seconds(1)})
                  .not_checked,
              ::testing::Contains(NotChecked{"FEC counters", "no port returned them"}));
}

TEST(States, InactiveLinksAndALonePort) {
  auto tree = fat_tree(4);
  tree.port("spine001/2").state = PortState::armed;
  EXPECT_THAT(places_of(only(tree, "link.inactive")), ElementsAre("spine001/2", "leaf002/3"));
  EXPECT_THAT(rules_in(Builder().add_adapter("alone")), ElementsAre("topology.no-links"));
}

TEST(Identities, DuplicatesAreShownByTheirCables) {
  auto tree = fat_tree(4);
  tree.node("node00008 mlx5_0").guid = tree.node("node00001 mlx5_0").guid;
  tree.port("leaf002/0").lid = tree.port("spine001/0").lid;
  EXPECT_THAT(places_of(only(tree, "topology.duplicate-guid")),
              ElementsAre("node00001 mlx5_0/1", "leaf001/1", "node00008 mlx5_0/1", "leaf004/2"));
  EXPECT_THAT(places_of(only(tree, "topology.duplicate-lid")),
              ElementsAre("spine001/0", "leaf002/0"));
}

TEST(Identities, ThePlanesOfOneAdapterAreNotDuplicates) {
  auto tree = fat_tree(4);
  Node& adapter = tree.node("node00001 mlx5_0");
  adapter.ports.push_back({.guid = adapter.ports[1].guid, .lid = adapter.ports[1].lid});
  EXPECT_THAT(rules_in(tree), ::testing::Each(::testing::Not(HasSubstr("duplicate"))));
  adapter.ports[2].guid = Guid{0x77};
  EXPECT_THAT(rules_in(tree), ::testing::Contains("topology.duplicate-lid"));
}

TEST(Identities, APortsGuidCountsToo) {
  auto tree = fat_tree(4);
  tree.port("node00008 mlx5_0/1").guid = tree.port("node00001 mlx5_0/1").guid;
  EXPECT_THAT(only(tree, "topology.duplicate-guid").message, HasSubstr("2 ports have"));
}

TEST(Audit, GapsOfOneCauseAreOneFinding) {
  auto tree = fat_tree(4);
  tree.snapshot.gaps = {{"PortInfo", "no reply", tree.ref("leaf001/0")},
                        {"PortInfo", "no reply", tree.ref("leaf002/3")}};
  EXPECT_THAT(places_of(only(tree, "scan.incomplete")),
              ElementsAre("leaf001", "leaf002/3", "spine001/2"));
  EXPECT_EQ(audit(tree.snapshot).exit_status(), 3);
}

}  // namespace
}  // namespace ibwarden::audit
