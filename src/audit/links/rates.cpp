#include <algorithm>
#include <map>

#include "checks.hpp"
#include "cohorts.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::audit {
namespace {

struct RateVerdict {
  const Rule* rule;
  std::string message;
  LinkRate expected;  // of a degraded link
};

// Ports support more than they enable, and only what both enable can be expected.
LinkRate best_enabled(const Fabric& fabric, const Link& link) {
  const auto& a = fabric.port(link.a).settings;
  const auto& b = fabric.port(link.b).settings;
  if (!a || !b) return {};
  return {(a->widths_enabled & b->widths_enabled).best(),
          (a->speeds_enabled & b->speeds_enabled).best()};
}

RateVerdict degraded(LinkRate rate, std::string_view comparison, LinkRate expected) {
  return {&rules::link_degraded, fmt::format("runs at {}; {}", with_bit_rate(rate), comparison),
          expected};
}

// What the link's own two ports say of it.
std::optional<RateVerdict> judge_by_ends(const Fabric& fabric, const Link& link) {
  const Port& a = fabric.port(link.a);
  const Port& b = fabric.port(link.b);
  if (a.rate.known() && b.rate.known() && a.rate != b.rate) {
    const LinkRate faster = is_slower(a.rate, b.rate) ? b.rate : a.rate;
    return {{&rules::link_degraded,
             fmt::format("one end reports {} and the other {}", with_bit_rate(link.rate),
                         with_bit_rate(faster)),
             faster}};
  }
  if (const LinkRate enabled = best_enabled(fabric, link); is_slower(link.rate, enabled)) {
    return degraded(link.rate, "both ends enable " + with_bit_rate(enabled), enabled);
  }
  if (const LinkRate best = a.could_be.known() ? a.could_be : b.could_be; best.known()) {
    return degraded(link.rate, "both ends support " + with_bit_rate(best), best);
  }
  return std::nullopt;
}

std::string others_at(const Cohort& cohort, LinkRate rate) {
  const std::size_t count = cohort.count_at(rate);
  if (count == 0)
    return "devices of the same kinds as its two ends have other links at " + with_bit_rate(rate);
  const std::string others = count > 1 && count + 1 == cohort.size
                                 ? "the other " + text::with_commas(count)
                                 : text::with_commas(count) + " other";
  return fmt::format("{} {} {} at {}", others, cohort.tiers, count == 1 ? "link runs" : "links run",
                     with_bit_rate(rate));
}

// One similar link that is faster is enough evidence. There is no majority vote, because the faulty
// rate can be the commonest, as after a bad batch of cables.
std::optional<RateVerdict> judge_by_others(const PlacedLink& placed, const Cohort& cohort) {
  const LinkRate rate = placed.link.rate;
  const auto below = [&](LinkRate expected) {
    return degraded(rate, others_at(cohort, expected), expected);
  };
  const bool is_below_cohort = rate.known() && is_slower(rate, cohort.fastest);
  if (is_below_cohort && (cohort.has_models || placed.is_lone_host)) return below(cohort.fastest);
  if (rate.known() && is_slower(rate, placed.proven)) return below(placed.proven);
  const bool fell_back = has_fallen_back(rate, placed.fastest_end);
  if (is_below_cohort && (has_lost_lanes(rate) || fell_back)) return below(cohort.fastest);
  if (has_lost_lanes(rate)) {
    return degraded(rate, "a link of this speed normally has four lanes", {Width::x4, rate.speed});
  }
  if (fell_back) return degraded(rate, "a link falls back to SDR when it cannot train", {});
  if (!is_below_cohort) return std::nullopt;
  return {{&rules::link_slow_group, fmt::format("these links run at {}; {}", with_bit_rate(rate),
                                                others_at(cohort, cohort.fastest))}};
}

// If the same cable was faster in the baseline, its rate is not by design, however many similar
// links are just as slow now.
std::optional<RateVerdict> judge_slowing(const Snapshot& snapshot, const Link& link,
                                         const Fabric& before) {
  const Fabric& fabric = snapshot.fabric;
  const auto node = before.find(fabric.node(link.a.node).guid);
  if (!node || !before.node(*node).has_port(link.a.port)) return std::nullopt;
  const auto peer = before.port({*node, link.a.port}).peer;
  if (!peer || peer->port != link.b.port ||
      before.node(peer->node).guid != fabric.node(link.b.node).guid) {
    return std::nullopt;
  }
  const LinkRate was = before.link_at(*peer).rate;
  // Dumps that were taken without the vendor's attribute show FDR10 as QDR.
  const bool tells_fdr10 = snapshot.origin.was_swept() && fabric.port(link.a).settings;
  const bool may_be_the_same = was == LinkRate{link.rate.width, Speed::fdr10} &&
                               link.rate.speed == Speed::qdr && !tells_fdr10;
  if (!is_slower(link.rate, was) || may_be_the_same) return std::nullopt;
  return {{&rules::link_degraded,
           fmt::format("runs at {}; in the baseline it ran at {}", with_bit_rate(link.rate),
                       with_bit_rate(was)),
           was}};
}

// If one end holds the link back, a new cable will not help. ibsim makes up what ports support.
std::string describe_loss(const Snapshot& snapshot, const Link& link, LinkRate expected) {
  const double lost = expected.bits_per_second() - link.rate.bits_per_second();
  std::string note = fmt::format("{} lost ({:.0f}%)", text::format_bit_rate(lost),
                                 100 * lost / expected.bits_per_second());
  for (const PortRef end : {link.a, link.b}) {
    const auto& own = snapshot.fabric.port(end).settings;
    if (!own || snapshot.origin.simulated) continue;
    const LinkRate enabled = own->best_enabled();
    const LinkRate supported{own->widths_supported.best(), own->speeds_supported.best()};
    if (!enabled.known() || !is_slower(enabled, expected)) continue;
    note += fmt::format("; {} {} only {}", snapshot.fabric.node(end.node).name(),
                        is_slower(supported, expected) ? "supports" : "is set to enable", enabled);
  }
  return note;
}

}  // namespace

void check_rates(const Snapshot& snapshot, const PlacedLinks& placed_links,
                 const Snapshot* baseline, Report& report) {
  const Fabric& fabric = snapshot.fabric;
  // Slowest first; links with one message are one finding.
  std::map<std::pair<double, std::string>, std::pair<const Rule*, Places>> found;
  bool any_settings = false;
  for (const PlacedLink& placed : placed_links.links) {
    any_settings |= fabric.port(placed.link.a).settings.has_value();
    const bool is_rated = placed.link.rate.known();
    auto verdict = is_rated ? judge_by_ends(fabric, placed.link) : std::nullopt;
    if (!verdict) verdict = judge_by_others(placed, placed_links.cohort_of(placed));
    if (is_rated && baseline != nullptr && !(verdict && verdict->expected.known())) {
      if (auto slowed = judge_slowing(snapshot, placed.link, baseline->fabric)) verdict = slowed;
    }
    if (!verdict) continue;
    auto& [rule, places] = found[{placed.link.rate.bits_per_second(), verdict->message}];
    rule = verdict->rule;
    add_cable(
        places, fabric, placed.link.a,
        verdict->expected.known() ? describe_loss(snapshot, placed.link, verdict->expected) : "");
  }
  for (auto& [key, entry] : found) report.add(*entry.first, std::move(entry.second), key.second);
  if (!any_settings && !snapshot.origin.was_swept()) {
    report.not_checked.push_back({"MTUs and VLs", "this file does not hold them"});
    report.not_checked.push_back({"links against what their ports enable",
                                  "a dump does not hold the enabled widths and speeds, so each "
                                  "link was compared with similar links"});
  }
}

}  // namespace ibwarden::audit
