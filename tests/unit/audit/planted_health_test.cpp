#include <random>

#include "support/random_fabric.hpp"
#include "two_readings.hpp"

namespace ibwarden::audit {
namespace {

using Faults = std::multiset<std::string>;

// A fabric of no particular shape, at one rate, in which much has happened that is no fault.
class HealthPlanter {
 public:
  explicit HealthPlanter(unsigned seed) : random_(seed), fabric_(at_one_rate(seed)) {
    free_ = fabric_.now.snapshot.fabric.links();
    std::ranges::shuffle(free_, random_);
    for (const Link& link : free_) {
      for (const PortRef end : {link.a, link.b}) add_history(end);
    }
    restart_a_host();
  }

  void plant_one() {
    if (free_.empty()) return;
    Link link = free_.back();
    free_.pop_back();
    if (random_() % 2 == 0) std::swap(link.a, link.b);
    planted.insert(plant_on(link) + " " + cable_name(link.a));
  }

  Faults found() const {
    const Fabric& fabric = fabric_.now.snapshot.fabric;
    Faults faults;
    for (const Finding& finding : fabric_.report().findings) {
      if (finding.severity == Severity::info || finding.rule.starts_with("topology.")) continue;
      for (const Place& place : finding.where) {
        const auto& port = std::get<PortPlace>(place);
        if (port.far_end) continue;
        faults.insert(finding.rule + " " + cable_name({*fabric.find(port.guid), *port.port}));
      }
    }
    return faults;
  }

  Faults planted;

 private:
  static testing::Builder at_one_rate(unsigned seed) {
    testing::Builder fabric = seed % 4 == 0 ? testing::fat_tree(6) : testing::random_fabric(seed);
    for (const Link& link : fabric.snapshot.fabric.links()) {
      fabric.limit(port_name(fabric.snapshot.fabric, link.a), "4xEDR");
    }
    return fabric;
  }

  static std::string port_name(const Fabric& fabric, PortRef port) {
    return fmt::format("{}/{}", fabric.node(port.node).name(), port.port);
  }

  std::string cable_name(PortRef port) const {
    const Fabric& fabric = fabric_.before.snapshot.fabric;
    return port_name(fabric, fabric.link_at(port).a);
  }

  void add_history(PortRef port) {
    for (const Counter counter : {Counter::symbol_errors, Counter::link_downed,
                                  Counter::receive_errors, Counter::transmit_discards}) {
      const std::uint64_t old = random_() % 100;
      fabric_.count(port, counter, old, old);
    }
    fabric_.count(port, Counter::symbol_errors, 50, 50 + random_() % 3);
    fabric_.count(port, Counter::remote_physical_errors, 0, random_() % 500);
    fabric_.count(port, Counter::transmit_wait, 0, random_() % (TwoReadings::kWordsSent / 2));
    fabric_.count(port, Counter::fec_corrected_symbols, 0, 70'000 + random_() % 1'000'000);
  }

  void restart_a_host() {
    const Fabric& fabric = fabric_.now.snapshot.fabric;
    const NodeId host = std::ranges::find_if(free_, [&](const Link& link) {
                          return !fabric.node(link.b.node).is_switch();
                        })->b.node;
    fabric_.restart(host);
    std::erase_if(free_, [&](const Link& link) { return link.b.node == host; });
  }

  std::string plant_on(const Link& link) {
    const std::uint64_t some = 10 + random_() % 200;
    Port& port = fabric_.now.snapshot.fabric.port(link.a);
    const std::string name = port_name(fabric_.now.snapshot.fabric, link.a);
    const auto rise = [&](Counter counter, std::uint64_t by, const char* rule) {
      fabric_.count(link.a, counter, 1, 1 + by);
      return rule;
    };
    switch (random_() % 13) {
      case 0: return rise(Counter::symbol_errors, some, "link.errors");
      case 1: return rise(Counter::fec_uncorrectable_blocks, some, "link.errors");
      case 2: return rise(Counter::fec_corrected_symbols, some * 2'000'000, "link.fec");
      case 3: return rise(Counter::transmit_wait, some * TwoReadings::kWordsSent, "link.congested");
      case 4:
        fabric_.count(link.a, Counter::transmit_wait, 0, 0);
        return rise(Counter::transmit_discards, some, "link.discards");
      case 5:
        rise(Counter::inactive_discards, 0, "");
        rise(Counter::head_of_queue_discards, some, "");
        return rise(Counter::transmit_discards, some, "link.stalled");
      case 6:
        fabric_.count(link.b, Counter::link_downed, 5, 5 + some % 4 + 1);
        return rise(Counter::link_downed, some % 4 + 1, "link.flapping");
      case 7:
        fabric_.count(link.a, Counter::receive_errors, UINT16_MAX, UINT16_MAX);
        return "link.counters-saturated";
      case 8: fabric_.now.slow(name, some % 2 == 0 ? "1xEDR" : "4xFDR"); return "link.degraded";
      case 9: port.settings->mtu = 1024; return "link.mtu-mismatch";
      case 10: port.settings->operational_vls = 2; return "link.vl-mismatch";
      case 11: port.state = PortState::armed; return "link.inactive";
      default:
        fabric_.now.snapshot.cables[link.a] = {.optical = true, .receive_power = {9000, 300}};
        return "link.weak-optics";
    }
  }

  std::mt19937 random_;
  TwoReadings fabric_;
  std::vector<Link> free_;
};

TEST(PlantedHealthFaults, AreAllFoundOnTheirOwnCablesAndNothingElseIs) {
  std::set<std::string> rules;
  for (unsigned seed = 0; seed < 120; ++seed) {
    HealthPlanter planter(seed);
    for (unsigned i = 0; i < seed % 7; ++i) planter.plant_one();
    EXPECT_EQ(planter.found(), planter.planted) << seed;
    for (const std::string& fault : planter.planted) rules.insert(fault.substr(0, fault.find(' ')));
  }
  EXPECT_EQ(rules.size(), 12U);
}

}  // namespace
}  // namespace ibwarden::audit
