#include <algorithm>

#include "counts.hpp"
#include "ibwarden/audit/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "suspects.hpp"

namespace ibwarden::audit {
namespace {

constexpr Counter kDrops = Counter::link_downed;

// A switch that restarts forgets its own drops, and every neighbour counts one. Hosts' counts are
// ignored, since hosts may have restarted too. Returns nothing if no other neighbour is a switch.
std::optional<std::uint64_t> restarts_of_switch(const CounterReview& review, PortRef except) {
  const Fabric& fabric = review.fabric();
  std::optional<std::uint64_t> most;
  for (const PortRef port : fabric.ports_of(except.node)) {
    const auto peer = fabric.port(port).peer;
    if (port == except || !peer || peer->node == port.node) continue;
    const auto own = review.at(port);
    const auto witness = review.at(*peer);
    if (!own || !witness || !fabric.node(peer->node).is_switch()) continue;
    const std::uint64_t unshared =
        witness->of(kDrops) - std::min(witness->of(kDrops), own->of(kDrops));
    most = std::max(most.value_or(0), unshared);
  }
  return most;
}

// How many drops no restart explains. `port` must be the end of the link that counted more drops.
std::uint64_t unexplained_drops(const CounterReview& review, PortRef port, const Counts& near,
                                const Counts& far) {
  if (far.saturated(kDrops)) return near.of(kDrops);
  const Fabric& fabric = review.fabric();
  const PortRef peer = fabric.port(port).peer.value();
  const bool between_switches =
      fabric.node(port.node).is_switch() && fabric.node(peer.node).is_switch();
  if (!between_switches || near.of(kDrops) == far.of(kDrops)) return far.of(kDrops);
  const std::uint64_t restarts = restarts_of_switch(review, peer).value_or(near.of(kDrops));
  return std::max(far.of(kDrops), near.of(kDrops) - std::min(near.of(kDrops), restarts));
}

bool drops_too_often(const CounterReview& review, PortRef port, std::uint64_t count) {
  constexpr double kSecondsInDay = 86'400;
  const auto drops = static_cast<double>(count);
  if (drops >= review.limits.flaps) return true;
  const PortRef peer = review.fabric().port(port).peer.value();
  const auto steady = [&](PortRef end) {
    return review.at(end).value().activity() && !review.restarted(end) && !review.recabled(end);
  };
  return count != 0 && steady(port) && steady(peer) &&
         drops * kSecondsInDay >=
             review.limits.flaps_per_day * review.activity()->elapsed().count();
}

}  // namespace

void find_flapping(CounterReview& review) {
  Suspects suspects(review.fabric());
  for (const auto& [port, near] : review.eventful) {
    const auto far = review.at_far_end(port);
    if (!far || near.of(kDrops) == 0) continue;
    const PortRef peer = review.fabric().port(port).peer.value();
    const bool comes_first = review.fabric().link_at(port).a == port;
    if (std::pair(near.of(kDrops), comes_first) < std::pair(far->of(kDrops), true)) continue;
    const std::uint64_t drops = unexplained_drops(review, port, near, *far);
    if (!drops_too_often(review, port, drops)) continue;
    suspects.add(
        port, static_cast<double>(drops),
        fmt::format("{}, and {} at the far end", near.describe(kDrops),
                    far->saturated(kDrops) ? "saturated" : text::with_commas(far->of(kDrops))));
    review.explain(port, kDrops);
    review.explain(peer, kDrops);
  }
  Finding* finding = suspects.report(
      review.report, rules::link_flapping,
      fmt::format("gone down and come back{}, with no restart", review.in_period()));
  if (finding != nullptr && !review.activity()) {
    finding->fix = "these totals may be old: if they rise against a --baseline, replace the cable";
  }
}

}  // namespace ibwarden::audit
