#include "checks.hpp"
#include "cohorts.hpp"
#include "counters/suspects.hpp"

namespace ibwarden::audit {
namespace {

// Something that a subnet manager sets alike at both ends of a link.
struct LinkSetting {
  const Rule* rule;
  std::string_view name;
  std::string_view fault;
  unsigned (*value)(const PortSettings&);
  unsigned (*capability)(const PortSettings&);
};

constexpr std::array<LinkSetting, 2> kLinkSettings = {
    {{&rules::link_mtu_mismatch, "MTU", "an MTU that does not match",
      [](const PortSettings& port) -> unsigned { return port.mtu; },
      [](const PortSettings& port) -> unsigned { return port.mtu_capability; }},
     {&rules::link_vl_mismatch, "data VLs:", "a number of VLs that does not match",
      [](const PortSettings& port) -> unsigned { return port.operational_vls; },
      [](const PortSettings& port) -> unsigned { return port.vl_capability; }}}};

// Returns 0 if the setting is not known, or if the link is not active and so its settings are not
// final.
unsigned setting_at(const Fabric& fabric, PortRef end, const LinkSetting& setting) {
  const Port& port = fabric.port(end);
  return port.state == PortState::active && port.settings ? setting.value(*port.settings) : 0;
}

std::string limiting_end(const Fabric& fabric, const Link& link, const LinkSetting& setting,
                         unsigned usual) {
  for (const PortRef end : {link.a, link.b}) {
    const unsigned most = setting.capability(fabric.port(end).settings.value());
    if (most != 0 && most < usual) {
      return fmt::format("; {} offers only {}", fabric.node(end.node).name(), most);
    }
  }
  return "";
}

void find_mismatches(const Fabric& fabric, const PlacedLinks& all, const LinkSetting& setting,
                     Report& report) {
  Suspects suspects(fabric);
  std::vector<unsigned> highest(all.cohorts.size());
  std::vector<std::pair<const PlacedLink*, unsigned>> agreed;
  for (const PlacedLink& placed : all.links) {
    const unsigned near = setting_at(fabric, placed.link.a, setting);
    const unsigned far = setting_at(fabric, placed.link.b, setting);
    if (near == 0 || far == 0) continue;
    if (near != far) {
      suspects.add(placed.link.a, 1,
                   fmt::format("{} {} here, and {} at the far end", setting.name, near, far));
      continue;
    }
    highest[placed.cohort] = std::max(highest[placed.cohort], near);
    agreed.emplace_back(&placed, near);
  }
  for (const auto& [placed, value] : agreed) {
    const unsigned usual = highest[placed->cohort];
    if (value >= usual) continue;
    suspects.add(placed->link.a, 0,
                 fmt::format("{} {}, but {} on other {} links{}", setting.name, value, usual,
                             all.cohort_of(*placed).tiers,
                             limiting_end(fabric, placed->link, setting, usual)));
  }
  suspects.report(report, *setting.rule, setting.fault);
}

}  // namespace

void check_links(const Snapshot& snapshot, const Options& options, Report& report) {
  const PlacedLinks links = place_links(snapshot.fabric);
  check_rates(snapshot, links, options.baseline, report);
  for (const LinkSetting& setting : kLinkSettings) {
    find_mismatches(snapshot.fabric, links, setting, report);
  }
}

}  // namespace ibwarden::audit
