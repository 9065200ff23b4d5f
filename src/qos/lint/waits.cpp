#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "ibwarden/text/units.hpp"
#include "lint/checks.hpp"

namespace ibwarden::qos {
namespace {

// The lanes of the classes that have high priority, and those of the other classes.
struct ClassLanes {
  Lanes high;
  Lanes ordinary;
};

ClassLanes class_lanes(const Policy& policy, const PortService& service) {
  ClassLanes lanes;
  for (const TrafficClass& traffic : policy.classes) {
    (traffic.high_priority ? lanes.high : lanes.ordinary).set(number(service.lane(traffic.sl)));
  }
  return lanes;
}

void find_few_turns(const Policy& policy, const PortProfile& profile, const Arbiter& arbiter,
                    ClassLanes lanes, PortFindings& findings) {
  const auto first = std::ranges::find_if(
      policy.classes, [&](const TrafficClass& each) { return policy.has_priority_turns(each); });
  if (first == policy.classes.end() || (lanes.high & lanes.ordinary).any()) return;
  const std::size_t turns = std::ranges::count_if(
      arbiter.low, [&](const ArbitrationEntry& entry) { return lanes.high[number(entry.lane)]; });
  if (turns >= arbiter.low.size() / 2) return;
  findings.add(profile, {&rules::qos_few_turns,
                         Severity::info,
                         fmt::format("high priority has only {} of the low table's {} entries, "
                                     "because the shares need the others",
                                     turns, arbiter.low.size()),
                         {first->place}});
}

}  // namespace

void lint_waits(const Subject& subject, const PortProfile& profile, const PortService& service,
                PortFindings& findings) {
  const Policy& policy = subject.policy.value();
  const Arbiter& arbiter = service.arbiter.value();
  const ClassLanes lanes = class_lanes(policy, service);
  if (policy.tables.empty()) find_few_turns(policy, profile, arbiter, lanes, findings);
  for (const TrafficClass& traffic : policy.classes) {
    const auto bound = traffic.max_latency ? traffic.max_latency : traffic.max_latency_p99;
    if (!bound || service.drops(traffic.sl)) continue;
    const Lanes rivals = traffic.high_priority ? lanes.high | lanes.ordinary : lanes.ordinary;
    const double bytes = worst_wait(arbiter, service.lane(traffic.sl), rivals).least;
    const std::chrono::duration<double> wait(bytes * 8 / subject.target.link_rate);
    // An endless wait is qos.starved.
    if (std::isinf(bytes) || wait <= *bound) continue;
    const bool is_assumed = subject.target.rate_assumed;
    findings.add(profile,
                 {&rules::qos_wait_too_long,
                  is_assumed ? Severity::info : Severity::warning,
                  fmt::format("'{}' may wait {} at one busy port of {}{}, but its whole round trip "
                              "is to take at most {}",
                              traffic.name, text::format_duration(wait),
                              text::format_bit_rate(subject.target.link_rate),
                              is_assumed ? " (assumed)" : "", text::format_duration(*bound)),
                  {traffic.place}});
  }
}

}  // namespace ibwarden::qos
