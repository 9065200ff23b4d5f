#include "ibwarden/rounds/planner.hpp"

#include <gmock/gmock.h>

#include <set>

#include "ibwarden/fabric/route.hpp"
#include "ibwarden/fabric/select.hpp"
#include "ibwarden/rounds/fewest.hpp"
#include "support/clos.hpp"
#include "support/random_fabric.hpp"
#include "support/routed.hpp"

namespace ibwarden::rounds {
namespace {

using testing::clos;
using ::testing::ElementsAre;

struct Planned {
  explicit Planned(testing::Builder fabric)
      : built(std::move(fabric)),
        map(built.snapshot, Resolver(built.snapshot.fabric).host_ports("all").ports),
        reach(map) {
    for (PortId port = 0; port < map.outlets().size(); ++port) requests.push_back({port});
  }

  std::vector<Round> contention(const Terms& terms = {}) const {
    return plan_contention(map, reach, requests, terms);
  }
  std::vector<Round> transfers(const Terms& terms = {}) const {
    return plan_transfers(map, reach, requests, terms);
  }
  PortId id(std::string_view end) const {
    PortId port = 0;
    while (map.ref(port) != built.ref(end)) ++port;
    return port;
  }

  testing::Builder built;
  Map map;
  Reach reach;
  std::vector<Request> requests;
};

std::vector<Trial> trials_in(const std::vector<Round>& rounds) {
  std::vector<Trial> trials;
  for (const Round& round : rounds) trials.insert(trials.end(), round.begin(), round.end());
  return trials;
}

// By follow(), which the planner does not use.
std::vector<PortRef> true_route(const Planned& planned, MemberId from, MemberId to) {
  const auto end = [&](MemberId member) {
    const PortRef port = planned.map.ref(planned.map.members()[member].port);
    return RouteEnd{port, planned.built.snapshot.fabric.lid(port)};
  };
  const Route route = follow(planned.built.snapshot, end(from), end(to));
  EXPECT_TRUE(route.arrives());
  return route.outputs();
}

void expect_no_shared_cable(const Planned& planned, const std::vector<Round>& rounds,
                            bool back_too) {
  const Fabric& fabric = planned.built.snapshot.fabric;
  for (const Round& round : rounds) {
    std::map<PortRef, PortId> user;
    for (const Trial& trial : round) {
      for (const Flow& flow : trial.flows) {
        std::vector<PortRef> ports = true_route(planned, flow.sender, flow.receiver);
        EXPECT_THAT(ports, ::testing::Contains(planned.map.ref(trial.target)));
        if (back_too)
          std::ranges::copy(true_route(planned, flow.receiver, flow.sender),
                            std::back_inserter(ports));
        for (const PortRef port : ports) {
          const PortRef cable = std::min(port, fabric.port(port).peer.value());
          EXPECT_EQ(user.try_emplace(cable, trial.target).first->second, trial.target);
        }
      }
    }
  }
}

TEST(Contention, CoversEveryPortOfAFatTreeOnceInFewRounds) {
  const Planned planned(testing::routed(testing::fat_tree(16)));
  const auto rounds = planned.contention();
  std::set<PortId> targets;
  for (const Trial& trial : trials_in(rounds)) EXPECT_TRUE(targets.insert(trial.target).second);
  EXPECT_EQ(targets.size(), 512);
  EXPECT_LE(rounds.size(), 16);
  expect_no_shared_cable(planned, rounds, true);
}

TEST(Transfers, FillEveryPortOfAFatTreeInFewRounds) {
  const Planned planned(testing::routed(testing::fat_tree(16)));
  const auto rounds = planned.transfers();
  std::set<PortId> filled;
  for (const Trial& trial : trials_in(rounds))
    filled.insert(trial.flows[0].there.begin(), trial.flows[0].there.end());
  EXPECT_EQ(filled.size(), 512);
  EXPECT_LE(rounds.size(), 6);
  expect_no_shared_cable(planned, rounds, false);
}

TEST(Contention, OverloadsItsTargetAndNoLaterPortInAnyFabric) {
  std::size_t on_switches = 0;
  for (unsigned seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(seed);
    const Planned planned(testing::routed(testing::random_fabric(seed)));
    expect_no_shared_cable(planned, planned.transfers(), false);
    const auto rounds = planned.contention();
    expect_no_shared_cable(planned, rounds, true);
    for (const Trial& trial : trials_in(rounds)) {
      std::map<PortId, double> by_input;
      for (const Flow& flow : trial.flows) {
        const auto at = std::ranges::find(flow.there, trial.target);
        for (auto later = at; later != flow.there.end(); ++later)
          EXPECT_GE(planned.map.rate(*later), planned.map.rate(trial.target));
        if (at != flow.there.begin()) by_input[*(at - 1)] = planned.map.rate(*(at - 1));
      }
      if (!planned.map.outlets()[trial.target].on_switch) continue;
      ++on_switches;
      double offered = 0;
      for (const auto& [input, rate] : by_input) offered += rate;
      EXPECT_GT(offered, planned.map.rate(trial.target));
    }
  }
  EXPECT_GT(on_switches, 100);
}

TEST(Contention, LeavesOutAPortThatItsInputsCannotOverload) {
  const Planned planned(clos({.leaves = 2, .spines = 1}));
  std::set<PortId> targets;
  for (const Trial& trial : trials_in(planned.contention())) targets.insert(trial.target);
  EXPECT_TRUE(targets.contains(planned.id("leaf1/4")));
  EXPECT_FALSE(targets.contains(planned.id("spine1/1")));
}

TEST(Transfers, FillAFastTrunkWithSeveralSlowPairs) {
  const Planned planned(clos({.spines = 1, .hosts = 4, .trunk_rate = "4xNDR"}));
  const auto rounds = plan_transfers(planned.map, planned.reach, {{planned.id("leaf1/5")}}, {});
  ASSERT_EQ(rounds.size(), 1);
  EXPECT_EQ(rounds[0].at(0).flows.size(), 4);
}

TEST(Planning, KeepsTenantsApartAndLimitedMembersFromEachOther) {
  testing::Builder built = clos({.leaves = 2, .hosts = 4});
  auto& keys = built.snapshot.partitions.emplace();
  for (unsigned host = 1; host <= 8; ++host) {
    keys[built.ref(fmt::format("gpu{} mlx5_0/1", host))] = {
        PartitionKey{0x7fff}, static_cast<PartitionKey>(0x8010 + host % 2)};
  }
  const Planned planned(std::move(built));
  for (const auto& rounds : {planned.contention(), planned.transfers()}) {
    ASSERT_GE(trials_in(rounds).size(), 8);
    for (const Trial& trial : trials_in(rounds)) {
      for (const Flow& flow : trial.flows) {
        for (const MemberId member : {flow.sender, flow.receiver}) {
          EXPECT_EQ(flow.partition, partition_of(planned.map.keys_of(member).at(1)));
        }
      }
    }
  }
}

TEST(Planning, KeepsToItsTerms) {
  const Planned planned(clos({.leaves = 3, .hosts = 4}));
  const PortId shunned = planned.id("leaf1/5");
  Terms terms = {.uses = {std::vector(planned.requests.size(), Use::anywhere)},
                 .absent = std::vector<bool>(12),
                 .most_at_once = 2};
  terms.uses[0][shunned] = Use::nowhere;
  terms.absent[7] = true;
  const auto rounds = planned.contention(terms);
  EXPECT_GT(rounds.size(), 12);
  for (const Round& round : rounds) EXPECT_LE(round.size(), 2);
  for (const Trial& trial : trials_in(rounds)) {
    for (const Flow& flow : trial.flows) {
      EXPECT_TRUE(flow.sender != 7 && flow.receiver != 7);
      if (cable_of(trial.target) == cable_of(shunned)) continue;
      EXPECT_EQ(std::ranges::count(flow.there, shunned) + std::ranges::count(flow.back, shunned),
                0);
    }
  }
}

TEST(Reach, CountsRoutesThatDoNotArrive) {
  testing::Builder built = clos({});
  EXPECT_EQ(Planned(built).reach.broken_routes(), 0);
  testing::entry(built, "leaf1", "gpu4 mlx5_0/1") = kNoRoute;
  EXPECT_EQ(Planned(built).reach.broken_routes(), 1);
}

TEST(Fewest, ACertainSuspectExplainsEverySymptomThatItIsIn) {
  EXPECT_THAT(fewest_that_explain({{1, 2}, {2}, {2, 3}}), ElementsAre(ElementsAre(2)));
}

TEST(Fewest, OverlappingSymptomsGiveWhatIsCommonOrElseAll) {
  EXPECT_THAT(fewest_that_explain({{1, 2}, {2, 3}, {7, 8}}),
              ElementsAre(ElementsAre(2), ElementsAre(7, 8)));
  EXPECT_THAT(fewest_that_explain({{1, 2}, {2, 3}, {3, 4}}), ElementsAre(ElementsAre(1, 2, 3, 4)));
}

}  // namespace
}  // namespace ibwarden::rounds
