// A worse fault never gets a milder verdict.
#include <gtest/gtest.h>

#include <random>

#include "ibwarden/audit/audit.hpp"
#include "ibwarden/fabric/names.hpp"
#include "support/builder.hpp"

namespace ibwarden::audit {
namespace {

using testing::Builder;

// Cables take the next free port at both ends.
class Site {
 public:
  void join(const std::string& lower, const std::string& upper, unsigned cables = 1) {
    for (; cables > 0; --cables) built.cable(next_port(lower), next_port(upper));
  }

  void add_host(const std::string& name, const std::string& leaf) {
    built.add_adapter(name).cable(name + "/1", next_port(leaf));
  }

  void add_hosts(const std::string& leaf, unsigned count) {
    for (; count > 0; --count) add_host(fmt::format("node{} mlx5_0", ++hosts_), leaf);
  }

  Builder built;

 private:
  std::string next_port(const std::string& name) {
    if (used_[name] == 0) built.add_switch(name, 36);
    return fmt::format("{}/{}", name, ++used_[name]);
  }

  std::map<std::string, unsigned> used_;
  unsigned hosts_ = 0;
};

Builder tree_with_double_uplinks() {
  Site site;
  for (int leaf = 0; leaf < 5; ++leaf) {
    site.add_hosts(fmt::format("leaf{}", leaf), 6);
    for (int spine = 0; spine < 3; ++spine) {
      site.join(fmt::format("leaf{}", leaf), fmt::format("spine{}", spine), 2);
    }
  }
  return site.built;
}

Builder three_levels() {
  Site site;
  for (int i = 0; i < 6; ++i) {
    site.add_hosts(fmt::format("leaf{}", i), 3);
    for (int k = 0; k < 2; ++k) {
      site.join(fmt::format("leaf{}", i), fmt::format("spine{}", i / 2 * 2 + k));
      site.join(fmt::format("spine{}", i), fmt::format("core{}", i % 2 * 2 + k));
    }
  }
  return site.built;
}

Builder rails() {
  Site site;
  for (int leaf = 0; leaf < 8; ++leaf) {
    const std::string name = fmt::format("leaf{}", leaf);
    for (int i = 0; i < 4; ++i) {
      site.add_host(fmt::format("gpu{} mlx5_{}", leaf / 4 * 4 + i, leaf % 4), name);
    }
    for (int spine = 0; spine < 2; ++spine) site.join(name, fmt::format("spine{}", spine), 2);
  }
  return site.built;
}

// Two edge directors under a core director.
Builder directors() {
  Site site;
  const auto chip = [](std::string_view chassis, char board, int slot) {
    return fmt::format("MF0;{}:CS7520/{}0{}/U1", chassis, board, slot);
  };
  for (const std::string_view chassis : {"edge0", "edge1", "core"}) {
    for (int line = 1; line <= 3; ++line) {
      for (int other = 1; other <= 3; ++other) {
        site.join(chip(chassis, 'L', line), chip(chassis, 'S', other));
        if (chassis != "core") site.join(chip(chassis, 'L', line), chip("core", 'L', other));
      }
      if (chassis != "core") site.add_hosts(chip(chassis, 'L', line), 6);
    }
  }
  return site.built;
}

// As a sweep, as ibnetdiscover's dump, and as a list of ports, which has no models.
Snapshot seen_as(Builder fabric, unsigned source) {
  if (source > 0) fabric.as_dump();
  for (const NodeId id : fabric.snapshot.fabric.ids()) {
    if (source > 1) fabric.snapshot.fabric.node(id).device_id = 0;
  }
  return fabric.snapshot;
}

bool warns(const Builder& fabric, unsigned source) {
  return audit(seen_as(fabric, source)).exit_status() != 0;
}

class Worsening : public ::testing::TestWithParam<Builder (*)()> {
 protected:
  static std::string name_of(const Builder& fabric, PortRef port) {
    return fmt::format("{}/{}", fabric.snapshot.fabric.node(port.node).name(), port.port);
  }

  // The cables in an order that is random, or goes switch by switch, or port by port, since the
  // faults that fool a vote are those that look alike. The first host and its leaf stay healthy.
  static std::vector<Link> cables_in_order(const Builder& built, std::mt19937& random) {
    const Fabric& fabric = built.snapshot.fabric;
    std::vector<Link> links = fabric.links();
    const Link first = *std::ranges::find_if(
        links, [&](const Link& link) { return !fabric.node(link.b.node).is_switch(); });
    std::erase_if(links, [&](const Link& link) {
      const bool is_trunk = fabric.node(link.b.node).is_switch();
      if (is_trunk) return link.a.node == first.a.node || link.b.node == first.a.node;
      return host_name(fabric.node(link.b.node)) == host_name(fabric.node(first.b.node));
    });
    std::ranges::shuffle(links, random);
    const unsigned salt = random();
    const auto rank = [&, order = random() % 5](const Link& link) {
      const std::array keys = {0U, number(link.a.node), number(link.b.node),
                               unsigned{number(link.a.port)}, unsigned{number(link.b.port)}};
      return (keys.at(order) + 1) * (salt | 1U);
    };
    std::ranges::stable_sort(links, {}, rank);
    return links;
  }
};

TEST_P(Worsening, AHealthyFabricPasses) {
  for (unsigned source = 0; source < 3; ++source) EXPECT_FALSE(warns(GetParam()(), source));
}

TEST_P(Worsening, NoFurtherFaultMakesItPass) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    Builder fabric = GetParam()();
    const char* rate = std::array{"4xFDR", "1xEDR", "2xEDR", "4xSDR"}[random() % 4];
    const unsigned cuts_in_four = std::array{0, 4, 4, 2}[seed % 4];
    std::string faults;
    for (const Link& link : cables_in_order(fabric, random)) {
      const std::string end = name_of(fabric, link.a);
      const Node& far = fabric.snapshot.fabric.node(link.b.node);
      if (random() % 4 >= cuts_in_four) {
        fabric.limit(end, rate);
      } else if (far.is_switch() || far.description.starts_with("gpu")) {
        // A host that loses its last cable is off, which is no fault.
        if (far.description.ends_with("mlx5_0")) continue;
        fabric.cut(end);
      } else {
        continue;
      }
      faults += " " + end;
      ASSERT_TRUE(warns(fabric, seed % 3)) << "seed " << seed << ":" << faults;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Fabrics, Worsening,
                         ::testing::Values([] { return testing::fat_tree(6); },
                                           tree_with_double_uplinks, three_levels, rails,
                                           directors));

TEST(CrossedRails, WarnHoweverManyAreSwappedBetweenHosts) {
  Builder fabric = rails();
  for (int host = 0; host < 8; host += 2) {
    std::swap(fabric.node(fmt::format("gpu{} mlx5_{}", host, host % 4)).description,
              fabric.node(fmt::format("gpu{} mlx5_{}", host + 1, host % 4 + 1)).description);
    EXPECT_FALSE(testing::findings_of(audit(fabric.snapshot), "topology.rail-mismatch").empty())
        << host;
  }
}

TEST(ASpine, ThatEveryLeafHasLostACableToStillWarns) {
  Builder fabric = tree_with_double_uplinks();
  for (int leaf = 0; leaf < 5; ++leaf) {
    fabric.cut(fmt::format("leaf{}/7", leaf));
    EXPECT_TRUE(warns(fabric, 1)) << leaf;
  }
}

TEST(CrossedRails, WarnUntilEveryHostIsCrossedAlike) {
  Builder fabric = rails();
  for (int host = 0; host < 3; ++host) {
    std::swap(fabric.node(fmt::format("gpu{} mlx5_1", host)).description,
              fabric.node(fmt::format("gpu{} mlx5_2", host)).description);
    EXPECT_FALSE(testing::findings_of(audit(fabric.snapshot), "topology.rail-mismatch").empty())
        << host;
  }
}

}  // namespace
}  // namespace ibwarden::audit
