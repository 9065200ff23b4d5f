#include <algorithm>

#include "counts.hpp"
#include "ibwarden/audit/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "suspects.hpp"

namespace ibwarden::audit {
namespace {

struct Waiting {
  PortRef port;
  double ticks_per_second = 0;
  double bits_per_second = 0;
};

std::optional<VirtualLane> most_waiting_lane(const CounterReview& review, PortRef port) {
  const auto [before, now] = review.lanes_at(port);
  if (now == nullptr || !before->transmit_wait_by_vl || !now->transmit_wait_by_vl) return {};
  std::array<int, kServiceLevels> ticks{};
  for (unsigned vl = 0; vl < ticks.size(); ++vl) {
    // A counter that had stopped may hide more than any other.
    if ((*before->transmit_wait_by_vl)[vl] == UINT16_MAX) return std::nullopt;
    ticks[vl] = (*now->transmit_wait_by_vl)[vl] - (*before->transmit_wait_by_vl)[vl];
  }
  const auto* most = std::ranges::max_element(ticks);
  return *most > 0 ? std::optional(static_cast<VirtualLane>(most - ticks.begin())) : std::nullopt;
}

std::string describe_waiting(const CounterReview& review, const Waiting& waiting) {
  std::string note = fmt::format(
      "PortXmitWait {} a second",
      text::with_commas(static_cast<std::uint64_t>(std::min(waiting.ticks_per_second, 1e18))));
  if (const auto lane = most_waiting_lane(review, waiting.port)) {
    note += fmt::format(", most on {},", *lane);
  }
  return note + (waiting.bits_per_second == 0
                     ? " and nothing sent, which is a credit stall"
                     : " while sending " + text::format_bit_rate(waiting.bits_per_second));
}

// A tick's length depends on the device, so waiting is weighed against sending.
std::vector<Waiting> waiting_ports(const CounterReview& review) {
  constexpr double kBitsInWord = 32;
  const double seconds = review.activity()->elapsed().count();
  std::vector<Waiting> found;
  std::size_t unknown = 0;
  for (const auto& [port, counters] : *review.snapshot.counters) {
    const auto moved = review.activity()->at(port);
    if (!moved) continue;
    const auto waited = moved->change(Counter::transmit_wait);
    const auto sent = moved->bits_per_second(Counter::transmit_data);
    const double ticks = waited ? static_cast<double>(waited->increase) / seconds : 0;
    const bool long_enough = ticks >= review.limits.waits_per_second;
    if (long_enough && sent && ticks >= review.limits.wait_ratio * *sent / kBitsInWord) {
      found.push_back({port, ticks, *sent});
    } else if (!waited || waited->saturated || (long_enough && !sent)) {
      ++unknown;
    }
  }
  if (unknown != 0) {
    review.report.not_checked.push_back(
        {"congestion at " + text::counted(unknown, "port"),
         "their wait or data counters are missing, saturated or reset"});
  }
  return found;
}

}  // namespace

// A port that feeds a switch with a waiting port of its own is only queueing behind that one.
void find_congestion(CounterReview& review) {
  const Fabric& fabric = review.fabric();
  const std::vector<Waiting> waiting = waiting_ports(review);
  std::map<NodeId, std::vector<PortRef>> by_switch;
  for (const Waiting& each : waiting) {
    if (fabric.node(each.port.node).is_switch()) by_switch[each.port.node].push_back(each.port);
  }
  Suspects suspects(fabric);
  for (const Waiting& each : waiting) {
    const auto peer = fabric.port(each.port).peer;
    const auto beyond = peer ? by_switch.find(peer->node) : by_switch.end();
    const bool behind = beyond != by_switch.end() && beyond->second != std::vector{*peer};
    suspects.add(
        each.port, behind ? -1 / each.ticks_per_second : each.ticks_per_second,
        describe_waiting(review, each) + (behind ? ", behind another congested port" : ""));
  }
  suspects.report(review.report, rules::link_congested, "been congested" + review.in_period());
}

void find_discards(CounterReview& review) {
  constexpr std::array kCauses = {Counter::head_of_queue_discards,
                                  Counter::switch_lifetime_discards, Counter::mtu_discards};
  Suspects stalled(review.fabric());
  Suspects others(review.fabric());
  for (const auto& [port, counts] : review.eventful) {
    if (!counts.activity()) continue;
    const std::uint64_t all = counts.of(Counter::transmit_discards);
    const bool causes_known = counts.has(Counter::inactive_discards);
    // What is queued for a link that goes down is dropped, and that is no fault of its own.
    if (!causes_known && counts.of(Counter::link_downed) != 0) continue;
    const std::uint64_t timed_out = counts.of(kCauses[0]) + counts.of(kCauses[1]);
    const auto dropped = static_cast<double>(
        std::max(all - std::min(all, counts.of(Counter::inactive_discards)), timed_out));
    if (dropped < review.limits.discards) continue;
    std::vector<std::string> notes = {counts.describe(Counter::transmit_discards)};
    for (const Counter cause : kCauses) {
      if (counts.of(cause) != 0) notes.push_back(counts.describe(cause));
    }
    const bool waited = !causes_known && static_cast<double>(counts.of(Counter::transmit_wait)) >=
                                             review.limits.waits_per_second;
    if (waited) notes.push_back(counts.describe(Counter::transmit_wait));
    (timed_out != 0 || waited ? stalled : others).add(port, dropped, text::join(notes, ", "));
    review.explain(port, Counter::transmit_discards);
  }
  stalled.report(review.report, rules::link_stalled,
                 "dropped packets for lack of credits" + review.in_period());
  others.report(review.report, rules::link_discards, "dropped packets" + review.in_period());
}

}  // namespace ibwarden::audit
