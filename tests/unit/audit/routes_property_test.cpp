#include <gmock/gmock.h>

#include <random>
#include <set>

#include "ibwarden/audit/routes.hpp"
#include "ibwarden/audit/trace.hpp"
#include "support/random_fabric.hpp"
#include "support/routed.hpp"

namespace ibwarden::audit::routes_property_test {
namespace {

using namespace ibwarden::testing;
using ::testing::IsEmpty;
using Names = std::set<std::string>;
using Buffer = std::pair<std::string, unsigned>;  // a port and a lane

// Sends one packet at a time from every host to every LID, and shares no code with the product.
struct Reference {
  explicit Reference(const Snapshot& source) : snapshot(source), fabric(source.fabric) {
    for (const NodeId id : fabric.ids()) {
      for (const PortRef port : fabric.ports_of(id)) {
        if (!fabric.node(id).is_switch() && fabric.port(port).peer) hosts.push_back(port);
      }
    }
    for (const PortRef from : hosts) {
      for (const PortRef to : hosts) {
        for (unsigned i = 0; from != to && i < 1U << fabric.port(to).lmc; ++i) {
          send(from, to, number(fabric.port(to).lid) + i);
        }
      }
    }
  }

  std::string name(PortRef port) const {
    const std::string node = fabric.node(port.node).name();
    return port.port == kManagementPort ? node : fmt::format("{}/{}", node, port.port);
  }

  void send(PortRef from, PortRef to, unsigned lid) {
    std::vector<Turn> path;
    PortRef at = fabric.port(from).peer.value();
    for (;;) {
      const auto again = std::ranges::find(path, at.node, [](Turn t) { return t.output.node; });
      if (again != path.end()) {
        Names cycle;
        for (auto each = again; each != path.end(); ++each) cycle.insert(name(each->output));
        loops.insert(cycle);
        ++lost;
        return;
      }
      if (!snapshot.forwarding->contains(at.node)) {
        ++unknown;
        break;
      }
      const PortNumber port = snapshot.forwarding->at(at.node).at(lid);
      const PortRef out{at.node, port == kNoRoute ? kManagementPort : port};
      const auto next =
          fabric.node(at.node).has_port(out.port) ? fabric.port(out).peer : std::nullopt;
      if (next == to) {
        ++delivered;
        break;
      }
      if (!next || !fabric.node(next->node).is_switch()) {
        drops.insert(name(out));
        ++lost;
        break;
      }
      path.push_back({out, at.port});
      at = *next;
    }
    depend(path);
  }

  void depend(const std::vector<Turn>& path) {
    for (unsigned sl = 0; sl < (snapshot.qos ? kServiceLevels : 1); ++sl) {
      const auto buffer = [&](Turn turn) {
        const auto& qos = snapshot.qos;
        return Buffer{
            name(turn.output),
            qos ? number(qos->at(turn.output).sl_to_vl[number(turn.input)].lanes[sl]) : 0};
      };
      for (std::size_t i = 1; i < path.size(); ++i)
        waits[buffer(path[i - 1])].insert(buffer(path[i]));
    }
  }

  // Whatever waits for nothing drains. Only a cycle, and what waits for one, is left.
  bool can_deadlock() const {
    auto left = waits;
    const auto drains = [&](const auto& entry) {
      return std::ranges::none_of(entry.second, [&](const Buffer& b) { return left.contains(b); });
    };
    while (std::erase_if(left, drains) != 0) {
    }
    return !left.empty();
  }

  const Snapshot& snapshot;
  const Fabric& fabric;
  std::vector<PortRef> hosts;
  std::uint64_t delivered = 0;
  std::uint64_t lost = 0;
  std::uint64_t unknown = 0;
  Names drops;
  std::set<Names> loops;
  std::map<Buffer, std::set<Buffer>> waits;
};

// The places on switches, without the far ends of cables, and each with the lane that it names.
std::vector<Buffer> near_ends(const Finding& finding) {
  std::vector<Buffer> ends;
  const std::vector<std::string> names = places_of(finding);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto& place = std::get<PortPlace>(finding.where[i]);
    if (place.far_end || place.node.starts_with('h')) continue;
    ends.emplace_back(names[i], place.note.starts_with("VL") ? std::stoi(place.note.substr(2)) : 0);
  }
  return ends;
}

Names near_names(const Finding& finding) {
  Names names;
  for (const Buffer& end : near_ends(finding)) names.insert(end.first);
  return names;
}

// A note starts each loop, and names a route into it.
std::set<Names> loops_between_hosts(const Report& report) {
  std::set<Names> loops;
  for (const Finding& finding : findings_of(report, "route.loop")) {
    const std::vector<std::string> names = places_of(finding);
    Names cycle;
    for (std::size_t i = names.size(); i != 0;) {
      cycle.insert(names[i -= 2]);
      const std::string& note = std::get<PortPlace>(finding.where[i]).note;
      if (note.empty()) continue;
      const auto names_host = [&](const std::string& word) {
        return note.find(word + " h") != std::string::npos ||
               note.find(word + " node") != std::string::npos;
      };
      if (names_host("from") && names_host(" to")) loops.insert(cycle);
      cycle.clear();
    }
  }
  return loops;
}

Report expect_as_the_reference(const Builder& fabric) {
  const Reference truth(fabric.snapshot);
  Report report;
  check_routes(fabric.snapshot, report);
  const text::Json counts = text::Json(report.summary).at("routes");
  EXPECT_EQ(counts.at("delivered").as_unsigned(), truth.delivered);
  EXPECT_EQ(counts.at("lost").as_unsigned(), truth.lost);
  EXPECT_EQ(counts.at("not_followed").as_unsigned(), truth.unknown);

  Names drops;
  for (Finding each : findings_of(report, "route.unreachable")) {
    // After the ports that drop routes come the hosts that those were for.
    std::erase_if(each.where, [](const Place& place) {
      return std::get<PortPlace>(place).note.starts_with("not reached by");
    });
    drops.merge(near_names(each));
  }
  EXPECT_EQ(drops, truth.drops);
  EXPECT_EQ(loops_between_hosts(report), truth.loops);

  const std::vector<Finding> credit_loops = findings_of(report, "route.credit-loop");
  EXPECT_EQ(!credit_loops.empty(), truth.can_deadlock());
  for (const Finding& each : credit_loops) {
    const std::vector<Buffer> cycle = near_ends(each);
    for (std::size_t i = 0; i < cycle.size(); ++i) {
      EXPECT_TRUE(truth.waits.contains(cycle[i]) &&
                  truth.waits.at(cycle[i]).contains(cycle[(i + 1) % cycle.size()]))
          << each.message;
    }
  }
  return report;
}

// Wrong entries of every kind: none, port 0, a port that is absent or down, a host, a switch.
void damage(Builder& fabric, std::mt19937& random, unsigned entries) {
  auto& tables = *fabric.snapshot.forwarding;
  for (unsigned i = 0; i < entries; ++i) {
    auto& [node, table] = *std::next(tables.begin(), static_cast<long>(random() % tables.size()));
    const unsigned ports = fabric.snapshot.fabric.node(node).port_count();
    table[random() % table.size()] =
        random() % 8 == 0 ? kNoRoute : static_cast<PortNumber>(random() % (ports + 2));
  }
}

// Routes that still arrive, by a longer way.
void add_detours(Builder& fabric, std::mt19937& random, unsigned tries) {
  for (unsigned i = 0; i < tries; ++i) {
    const unsigned leaves = fabric.snapshot.forwarding->size() * 2 / 3;
    const unsigned target = random() % leaves;
    const unsigned through = (target + 1 + random() % (leaves - 1)) % leaves;
    const std::string host = fmt::format("node{:05} mlx5_0/1", target * leaves / 2 + 1);
    const unsigned spine =
        number(entry(fabric, fmt::format("leaf{:03}", through + 1), host)) - leaves / 2;
    entry(fabric, fmt::format("spine{:03}", spine % (leaves / 2) + 1), host) =
        static_cast<PortNumber>(through + 1);
  }
}

TEST(RouteProperties, PlantedFaultsAreFoundAsByTheReferenceAndNothingElse) {
  std::map<std::string, unsigned> seen;
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Builder fabric = random_fabric(seed);
    assign_lids(fabric, seed % 4 == 0 ? 1 : 0);
    fabric = seed % 2 == 0 ? routed_on_a_tree(fabric) : routed(fabric);
    if (seed % 2 == 0) {
      Report clean;
      check_routes(fabric.snapshot, clean);
      // A spanning tree does leave cables idle.
      std::erase_if(clean.findings, [](const Finding& f) { return f.rule == "route.unbalanced"; });
      EXPECT_THAT(clean.findings, IsEmpty());
    }
    damage(fabric, random, 1 + random() % 25);
    if (seed % 5 == 0) fabric.snapshot.forwarding->erase(fabric.id("s1"));
    const Report report = expect_as_the_reference(fabric);
    EXPECT_EQ(report.complete, seed % 5 != 0);
    for (const Finding& finding : report.findings) ++seen[finding.rule];
  }
  for (const char* rule : {"route.unreachable", "route.loop", "route.credit-loop"}) {
    EXPECT_GE(seen[rule], 2U) << rule;
  }
}

TEST(RouteProperties, CreditLoopsOnLanesAreThoseOfTheReference) {
  std::map<bool, unsigned> outcomes;
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Builder fabric = routed(ring(5 + seed % 4));
    set_qos(fabric, {});
    // Two groups of SLs, whose lanes depend on both ports.
    for (auto& [port, tables] : *fabric.snapshot.qos) {
      for (SlToVlReading& reading : tables.sl_to_vl) {
        reading.lanes.fill(static_cast<VirtualLane>(random() % 3));
        if (seed % 2 == 0) reading.lanes[7] = static_cast<VirtualLane>(random() % 3);
      }
    }
    ++outcomes[findings_of(expect_as_the_reference(fabric), "route.credit-loop").empty()];
  }
  EXPECT_GE(std::min(outcomes[true], outcomes[false]), 5U);
}

TEST(RouteProperties, DetoursInATreeAreACreditLoopOnlyIfTheyCloseACycle) {
  std::map<bool, unsigned> outcomes;
  for (unsigned seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Builder tree = routed(fat_tree(4));
    add_detours(tree, random, 1 + seed % 6);
    damage(tree, random, seed % 3 == 0 ? 0 : 6);
    ++outcomes[findings_of(expect_as_the_reference(tree), "route.credit-loop").empty()];
  }
  EXPECT_GT(outcomes[true], 0U);
}

TEST(RouteProperties, AnOverloadedUplinkIsFoundAndNoOtherPort) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const unsigned half = 3 + random() % 3;
    Builder tree = fat_tree(2 * half);
    if (seed % 2 == 0) tree.cut(fmt::format("leaf001/{}", half + 1 + random() % half));
    assign_lids(tree, seed % 3 == 0 ? 1 : 0);
    tree = routed(tree);
    Report report;
    check_routes(tree.snapshot, report);
    EXPECT_THAT(report.findings, IsEmpty());

    const std::string leaf = fmt::format("leaf{:03}", 2 + random() % (2 * half - 1));
    const auto uplink = static_cast<PortNumber>(half + 1 + random() % half);
    const unsigned first = number(tree.port("leaf002/0").lid);
    ForwardingTable& table = tree.snapshot.forwarding->at(tree.id(leaf));
    for (unsigned lid = first; lid < table.size(); ++lid) {
      if (number(table[lid]) > half && table[lid] != kNoRoute && random() % 8 != 0)
        table[lid] = uplink;
    }
    check_routes(tree.snapshot, report);
    ASSERT_EQ(report.findings.size(), 1U);
    EXPECT_EQ(near_names(report.findings[0]), Names{fmt::format("{}/{}", leaf, uplink)});
  }
}

TEST(RouteProperties, TraceLosesTheSameRoutesAsTheAudit) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    Builder fabric = routed(random_fabric(seed));
    damage(fabric, random, 30);
    const Snapshot& snapshot = fabric.snapshot;
    const Reference truth(snapshot);
    std::uint64_t lost = 0;
    for (const PortRef from : truth.hosts) {
      for (const PortRef to : truth.hosts) {
        if (from == to) continue;
        const Route route =
            follow(snapshot, {from}, {to, snapshot.fabric.lid(to)},
                   [&](NodeId node, Lid lid) { return KnownTable(snapshot, node).output(lid); });
        if (route.fate != Fate::delivered) ++lost;
      }
    }
    EXPECT_EQ(lost, truth.lost) << seed;
  }
}

}  // namespace
}  // namespace ibwarden::audit::routes_property_test
