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

bool slower(LinkRate a, LinkRate b) { return a.bits_per_second() < b.bits_per_second(); }

// Ports support more than they enable, and only what both enable can be expected.
LinkRate best_enabled(const Fabric& fabric, const Link& link) {
  const auto& a = fabric.port(link.a).settings;
  const auto& b = fabric.port(link.b).settings;
  if (!a || !b) return {};
  return {(a->widths_enabled & b->widths_enabled).best(),
          (a->speeds_enabled & b->speeds_enabled).best()};
}

// An old switch among new ones holds its links back by design. Where models are known, it is in a
// cohort of its own. Otherwise it shows by having several links, and none that is faster.
bool held_back_by_a_switch(const Fabric& fabric, const Link& link, LinkRate expected) {
  if (link.rate.width < expected.width) return false;
  return std::ranges::any_of(std::array{link.a.node, link.b.node}, [&](NodeId id) {
    const std::vector<Port>& ports = fabric.node(id).ports;
    return fabric.node(id).is_switch() && fabric.node(id).device_id == 0 &&
           std::ranges::count_if(ports, [](const Port& port) { return port.peer.has_value(); }) >
               1 &&
           std::ranges::none_of(ports, [&](const Port& port) {
             return port.peer && port.rate.speed > link.rate.speed;
           });
  });
}

std::string unlike_the_others(const PlacedLink& placed, const Cohort& cohort) {
  const bool all =
      cohort.at_usual + 1 == cohort.size && cohort.size == placed.wide.size && cohort.at_usual > 1;
  return fmt::format("runs at {}; {}{} {}{} {} at {}", with_bit_rate(placed.link.rate),
                     all ? "the other " : "", text::with_commas(cohort.at_usual),
                     all ? "" : "other ", placed.tiers,
                     cohort.at_usual == 1 ? "link runs" : "links run", with_bit_rate(cohort.usual));
}

// A fault can be the commonest rate, as after a bad batch of cables.
std::optional<RateVerdict> judge_by_fastest(const PlacedLink& placed) {
  const LinkRate rate = placed.link.rate;
  const Cohort& cohort = placed.wide;
  if (!slower(rate, cohort.fastest)) return std::nullopt;
  const std::string comparison = fmt::format(
      "{} other {} {} at {}", text::with_commas(cohort.at_fastest), placed.tiers,
      cohort.at_fastest == 1 ? "link runs" : "links run", with_bit_rate(cohort.fastest));
  if (rate.width == Width::x1 && cohort.fastest.width != Width::x1) {
    return {{&rules::link_degraded, fmt::format("runs at {}; {}", with_bit_rate(rate), comparison),
             cohort.fastest}};
  }
  return {{&rules::link_slow_group,
           fmt::format("these links run at {}; {}", with_bit_rate(rate), comparison)}};
}

std::optional<RateVerdict> judge_rate(const Fabric& fabric, const PlacedLink& placed) {
  const Link& link = placed.link;
  const LinkRate a = fabric.port(link.a).rate;
  const LinkRate b = fabric.port(link.b).rate;
  if (a.known() && b.known() && a != b) {
    return {{&rules::link_degraded,
             fmt::format("one end reports {} and the other {}", with_bit_rate(link.rate),
                         with_bit_rate(slower(a, b) ? b : a)),
             slower(a, b) ? b : a}};
  }
  // A host with a name of its own, such as mds01 beside oss01 to oss04, goes by such a group.
  const bool uniform =
      placed.narrow.uniform() || (placed.narrow.size == 1 && placed.rate_is_established);
  const auto by_design = [&](const std::string& comparison) {
    return RateVerdict{&rules::link_slow_group,
                       fmt::format("these like {} links all run at {}; {}", placed.tiers,
                                   with_bit_rate(link.rate), comparison)};
  };
  if (const LinkRate enabled = best_enabled(fabric, link); slower(link.rate, enabled)) {
    const std::string comparison = "both ends enable " + with_bit_rate(enabled);
    // A lower grade of cable lowers the speed, and a split one gives 2x. Nobody buys 1x.
    if (uniform && link.rate.width != Width::x1) return by_design(comparison);
    return {{&rules::link_degraded,
             fmt::format("runs at {}; {}", with_bit_rate(link.rate), comparison), enabled}};
  }
  const Cohort& cohort = placed.narrow.size > 1 && !uniform ? placed.narrow : placed.wide;
  const bool narrowed_with_most = link.rate.width == Width::x1 && cohort.usual.width == Width::x1 &&
                                  placed.wide.fastest.width != Width::x1;
  if (!slower(link.rate, cohort.usual) || narrowed_with_most) return judge_by_fastest(placed);
  if ((uniform && link.rate.width != Width::x1) ||
      held_back_by_a_switch(fabric, link, cohort.usual)) {
    return by_design("most others run at " + with_bit_rate(cohort.usual));
  }
  return {{&rules::link_degraded, unlike_the_others(placed, cohort), cohort.usual}};
}

// The same cable was faster, so however many like links are as slow now, it is not by design.
std::optional<RateVerdict> judge_slowing(const Fabric& fabric, const Link& link,
                                         const Fabric& before) {
  const auto node = before.find(fabric.node(link.a.node).guid);
  if (!node || !before.node(*node).has_port(link.a.port)) return std::nullopt;
  const auto peer = before.port({*node, link.a.port}).peer;
  if (!peer || peer->port != link.b.port ||
      before.node(peer->node).guid != fabric.node(link.b.node).guid) {
    return std::nullopt;
  }
  const LinkRate was = before.link_at(*peer).rate;
  // Dumps that were taken without the vendor's attribute show FDR10 as QDR.
  const bool may_be_the_same = was == LinkRate{link.rate.width, Speed::fdr10} &&
                               link.rate.speed == Speed::qdr && !fabric.port(link.a).settings;
  if (!slower(link.rate, was) || may_be_the_same) return std::nullopt;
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
    const LinkRate enabled{own->widths_enabled.best(), own->speeds_enabled.best()};
    const LinkRate supported{own->widths_supported.best(), own->speeds_supported.best()};
    if (!enabled.known() || !slower(enabled, expected)) continue;
    note += fmt::format("; {} {} only {}", snapshot.fabric.node(end.node).name(),
                        slower(supported, expected) ? "supports" : "is set to enable", enabled);
  }
  return note;
}

}  // namespace

void check_rates(const Snapshot& snapshot, const std::vector<PlacedLink>& links,
                 const Snapshot* baseline, Report& report) {
  const Fabric& fabric = snapshot.fabric;
  // Slowest first; links with one message are one finding.
  std::map<std::pair<double, std::string>, std::pair<const Rule*, Places>> found;
  bool any_settings = false;
  for (const PlacedLink& placed : links) {
    any_settings |= fabric.port(placed.link.a).settings.has_value();
    auto verdict = judge_rate(fabric, placed);
    if (baseline != nullptr && !(verdict && verdict->expected.known())) {
      if (auto slowed = judge_slowing(fabric, placed.link, baseline->fabric)) verdict = slowed;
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
    report.not_checked.push_back(
        {"links against what their ports enable",
         "a dump does not hold that, so they were compared with like links"});
  }
}

}  // namespace ibwarden::audit
