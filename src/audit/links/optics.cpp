#include <algorithm>
#include <cmath>

#include "checks.hpp"
#include "counters/suspects.hpp"
#include "ibwarden/fabric/names.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit {
namespace {

// -30 dBm. A lane with less is not in use, as in a split cable; no link would train on it.
constexpr std::uint16_t kDarkLane = 10;

double in_dbm(std::uint16_t tenths_of_microwatt) {
  return 10 * std::log10(tenths_of_microwatt / 10'000.0);
}

std::vector<std::uint16_t> lit_lanes(std::vector<std::uint16_t> powers) {
  std::erase_if(powers, [](std::uint16_t power) { return power <= kDarkLane; });
  return powers;
}

std::string describe_light(const std::vector<std::uint16_t>& powers) {
  const std::vector<std::uint16_t> lit = lit_lanes(powers);
  if (lit.empty()) return "no light";
  const auto [least, most] = std::ranges::minmax(lit);
  std::string words = fmt::format("{:.1f}", in_dbm(least));
  if (most != least) words += fmt::format(" to {:.1f}", in_dbm(most));
  words += " dBm";
  const std::size_t dark = powers.size() - lit.size();
  return dark == 0 ? words : fmt::format("{} ({} dark)", words, text::counted(dark, "lane"));
}

std::string describe_module(const CableModule& module) {
  std::string words = module.optical ? "optical" : "copper";
  if (module.length_metres) words = fmt::format("{:g} m {}", *module.length_metres, words);
  return fmt::format("{} {} {}, serial {}", words, module.vendor, module.part_number,
                     module.serial_number);
}

void add_light(std::vector<std::string>& parts, const CableModule& module) {
  if (!module.receive_power.empty()) {
    parts.push_back("receives " + describe_light(module.receive_power));
  }
  if (!module.transmit_power.empty()) {
    parts.push_back("sends " + describe_light(module.transmit_power));
  }
}

// Both plugs of one cable have its serial number, but two transceivers each have their own.
std::string describe_cable(const Snapshot& snapshot, PortRef port) {
  std::vector<std::string> ends;
  const CableModule* near = nullptr;
  for (const auto end : {std::optional(port), snapshot.fabric.port(port).peer}) {
    if (!end || !snapshot.cables.contains(*end)) continue;
    const CableModule& module = snapshot.cables.at(*end);
    std::vector<std::string> parts;
    if (near == nullptr || near->serial_number != module.serial_number) {
      parts.push_back(describe_module(module));
    }
    add_light(parts, module);
    if (!parts.empty()) ends.push_back((end == port ? "" : "far end ") + text::join(parts, ", "));
    near = &module;
  }
  return text::join(ends, "; ");
}

// Calls `visit` with the near end of each cable that a finding holds to be bad.
template <typename Findings, typename Visit>
void for_each_bad_cable(const Fabric& fabric, Findings& findings, Visit visit) {
  constexpr std::array kBlameTheCable = {rules::link_flapping.name,   rules::link_errors.name,
                                         rules::link_fec.name,        rules::link_weak_optics.name,
                                         rules::link_degraded.name,   rules::link_ber.name,
                                         rules::link_ber_rising.name, rules::link_hot.name};
  for (auto& finding : findings) {
    if (std::ranges::count(kBlameTheCable, finding.rule) == 0) continue;
    for (auto& place : finding.where) {
      auto* near = std::get_if<PortPlace>(&place);
      if (near == nullptr || near->far_end || !near->port) continue;
      const auto node = fabric.find(near->guid);
      if (!node || !fabric.node(*node).has_port(*near->port)) continue;
      // Two nodes may share a GUID. The name is checked so that the other node's cable is not
      // reported.
      if (fabric.node(*node).name() == near->node) visit(*near, PortRef{*node, *near->port});
    }
  }
}

void list_unread_modules(const Snapshot& snapshot, Report& report) {
  std::size_t unread = 0;
  for (const Link& link : snapshot.fabric.links()) {
    if (is_internal(snapshot.fabric, link)) continue;
    for (const PortRef end : {link.a, link.b}) unread += snapshot.cables.contains(end) ? 0 : 1;
  }
  if (unread == 0) return;
  list_as_not_checked(report, "cable data",
                      fmt::format("it is missing for {}: their devices do not give it, or the file "
                                  "was saved without --cables",
                                  text::counted(unread, "port")));
}

}  // namespace

void check_optics(const Snapshot& snapshot, const Options& options, Report& report) {
  Suspects suspects(snapshot.fabric);
  for (const auto& [port, module] : snapshot.cables) {
    const std::vector<std::uint16_t> lit = lit_lanes(module.receive_power);
    if (lit.empty()) continue;
    const double weakest = in_dbm(std::ranges::min(lit));
    const double limit = module.least_receive_power ? in_dbm(*module.least_receive_power)
                                                    : options.thresholds.receive_power_dbm;
    if (weakest >= limit) continue;
    suspects.add(port, limit - weakest,
                 fmt::format("a lane receives {:.1f} dBm, and {} limit is {:.1f} dBm", weakest,
                             module.least_receive_power ? "the module's" : "the", limit));
  }
  suspects.report(report, rules::link_weak_optics, "too little light");
  if (options.wants_every_cable) list_unread_modules(snapshot, report);
}

void add_cable_details(const Snapshot& snapshot, Report& report) {
  if (snapshot.cables.empty()) return;
  for_each_bad_cable(snapshot.fabric, report.findings, [&](PortPlace& place, PortRef port) {
    const std::string cable = describe_cable(snapshot, port);
    if (!cable.empty()) place.note += (place.note.empty() ? "cable: " : "; cable: ") + cable;
  });
}

std::vector<PortRef> suspect_cables(const Snapshot& snapshot, const Options& options) {
  constexpr std::size_t kMostEnds = 512;
  Report report;
  check_counters(snapshot, options, report);
  check_links(snapshot, options, report);
  check_bit_errors(snapshot, options, report);
  check_temperatures(snapshot, options, report);
  // Only another reading shows whether weak optics were mended.
  if (options.baseline != nullptr) check_optics(*options.baseline, options, report);
  std::vector<PortRef> ends;
  for_each_bad_cable(snapshot.fabric, report.findings, [&](const PortPlace&, PortRef port) {
    if (ends.size() >= kMostEnds || std::ranges::count(ends, port) != 0) return;
    ends.push_back(port);
    if (const auto peer = snapshot.fabric.port(port).peer) ends.push_back(*peer);
  });
  return ends;
}

}  // namespace ibwarden::audit
