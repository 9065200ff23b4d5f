#pragma once

#include <gmock/gmock.h>

#include "ibwarden/audit/audit.hpp"
#include "support/builder.hpp"

namespace ibwarden::audit {

// A fabric that was read twice, 10 s apart. In between, every port sent 3.2 Gb/s.
class TwoReadings {
 public:
  static constexpr std::uint64_t kWordsSent = 1'000'000'000;

  explicit TwoReadings(const testing::Builder& fabric) : before(fabric), now(fabric) {
    before.snapshot.origin.counters_at_ms = 1'000'000;
    now.snapshot.origin.counters_at_ms = 1'010'000;
    before.snapshot.counters.emplace();
    now.snapshot.counters.emplace();
    PortCounters clean;
    for (const Counter counter : all_counters()) clean.set(counter, 0);
    for (const Link& link : fabric.snapshot.fabric.links()) {
      for (const PortRef end : {link.a, link.b}) {
        before.snapshot.counters->emplace(end, clean);
        now.snapshot.counters->emplace(end, clean);
        count(end, Counter::transmit_data, 5 * kWordsSent, 6 * kWordsSent);
      }
    }
  }

  TwoReadings& count(PortRef port, Counter counter, std::uint64_t was, std::uint64_t is) {
    before.snapshot.counters->at(port).set(counter, was, was == UINT16_MAX);
    now.snapshot.counters->at(port).set(counter, is, is == UINT16_MAX);
    return *this;
  }
  // 65,535 stands for a counter that is saturated.
  TwoReadings& count(std::string_view port, Counter counter, std::uint64_t was, std::uint64_t is) {
    return count(now.ref(port), counter, was, is);
  }

  // The node's counters start again, and its neighbours see their links drop and train.
  TwoReadings& restart(NodeId node) {
    for (const PortRef port : now.snapshot.fabric.ports_of(node)) {
      const auto peer = now.snapshot.fabric.port(port).peer;
      if (!peer) continue;
      count(port, Counter::transmit_data, 5 * kWordsSent, 1000);
      if (peer->node == node) continue;
      count(*peer, Counter::link_downed, 2, 3).count(*peer, Counter::symbol_errors, 0, 400);
      count(*peer, Counter::transmit_discards, 0, 50);
    }
    return *this;
  }

  Report report() const {
    return audit(now.snapshot, {.baseline = &before.snapshot, .thresholds = thresholds});
  }

  // The rules of links and devices that give a warning or an error.
  std::vector<std::string> warnings() const {
    std::vector<std::string> rules;
    for (const Finding& finding : report().findings) {
      if (finding.severity != Severity::info && !finding.rule.starts_with("topology.")) {
        rules.push_back(finding.rule);
      }
    }
    return rules;
  }

  Finding only(std::string_view rule) const {
    const std::vector<Finding> found = testing::findings_of(report(), rule);
    EXPECT_EQ(found.size(), 1U) << rule;
    return found.empty() ? Finding{.where = {PortPlace()}} : found.front();
  }

  std::string note(std::string_view rule, std::size_t place = 0) const {
    return std::get<PortPlace>(only(rule).where.at(place)).note;
  }

  testing::Builder before;
  testing::Builder now;
  Thresholds thresholds;
};

}  // namespace ibwarden::audit
