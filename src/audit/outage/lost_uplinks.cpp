#include <algorithm>

#include "cabling/words.hpp"
#include "ibwarden/fabric/by_cause.hpp"
#include "ibwarden/text/units.hpp"
#include "outage/scenario.hpp"

namespace ibwarden::audit::outage {
namespace {

struct Capacity {
  std::size_t cables = 0;
  double bits_per_second = 0;
  bool is_rated = true;

  std::optional<double> known_rate() const {
    return is_rated ? std::optional(bits_per_second) : std::nullopt;
  }
  // "18 links, 7.2 Tb/s".
  std::string words() const {
    if (cables == 0) return "none";
    const std::string links = text::counted(cables, "link");
    return is_rated ? links + ", " + text::format_bit_rate(bits_per_second) : links;
  }
};

struct UplinkChange {
  NodeId id{};
  Capacity before;
  Capacity after;

  double lost_share() const {
    if (before.is_rated) return 1 - after.bits_per_second / before.bits_per_second;
    return 1 - static_cast<double>(after.cables) / static_cast<double>(before.cables);
  }
  // A partial loss is never rounded to 0% or 100%.
  std::string lost_words() const {
    return fmt::format("{:.0f}%",
                       after.cables == 0 ? 100 : std::clamp(100 * lost_share(), 1.0, 99.0));
  }
};

// An upper switch whose only cables lead back to `from` carries no traffic for `from`.
bool leads_on(const Fabric& fabric, NodeId upper, NodeId from) {
  return std::ranges::any_of(fabric.node(upper).ports, [&](const Port& port) {
    return port.peer && port.peer->node != from &&
           !fabric.node(port.peer->node).is_aggregation_node();
  });
}

// Outside a tree, every cable to another switch is an uplink.
std::vector<PortRef> uplinks_in(const Scenario& scenario, const Fabric& fabric, NodeId id) {
  std::vector<PortRef> ports = fabric.ports_of(id);
  std::erase_if(ports, [&](PortRef port) {
    const auto peer = fabric.port(port).peer;
    if (!peer || peer->node == id || !fabric.node(peer->node).is_switch()) return true;
    const bool is_up =
        !scenario.tiers.is_tree() || scenario.tiers.of(peer->node) > scenario.tiers.of(id);
    return !is_up || !leads_on(fabric, peer->node, id);
  });
  return ports;
}

Capacity capacity_in(const Scenario& scenario, const Fabric& fabric, NodeId id) {
  Capacity capacity;
  for (const PortRef port : uplinks_in(scenario, fabric, id)) {
    const LinkRate rate = fabric.link_at(port).rate;
    ++capacity.cables;
    capacity.bits_per_second += rate.bits_per_second();
    capacity.is_rated = capacity.is_rated && rate.known();
  }
  return capacity;
}

// All switches or, with --hosts, the switches of those hosts and the switches above them.
std::set<NodeId> switches_in_question(const Scenario& scenario) {
  std::set<NodeId> switches = scenario.chosen_switches(scenario.before);
  if (!scenario.is_about_some) {
    for (const NodeId id : scenario.before.ids()) {
      if (scenario.before.node(id).is_switch()) switches.insert(id);
    }
    return switches;
  }
  std::vector<NodeId> waiting(switches.begin(), switches.end());
  for (std::size_t next = 0; scenario.tiers.is_tree() && next < waiting.size(); ++next) {
    for (const PortRef port : uplinks_in(scenario, scenario.before, waiting[next])) {
      const NodeId upper = scenario.before.port(port).peer.value().node;
      if (switches.insert(upper).second) waiting.push_back(upper);
    }
  }
  return switches;
}

std::string kind_of_switch(const Scenario& scenario, NodeId id) {
  return scenario.tiers.is_tree() ? tier_name(scenario.tiers.of(id)) : "switch";
}

text::Json uplinks_json(const Scenario& scenario, const UplinkChange& change) {
  const Node& node = scenario.before.node(change.id);
  return text::Json::Object{{"node", node.name()},
                            {"guid", to_string(node.guid)},
                            {"tier", kind_of_switch(scenario, change.id)},
                            {"links_before", change.before.cables},
                            {"links_after", change.after.cables},
                            {"bits_per_second_before", change.before.known_rate()},
                            {"bits_per_second_after", change.after.known_rate()}};
}

// Switches with the same figures share a row.
Table uplinks_table(const Scenario& scenario, const std::vector<UplinkChange>& worst_first) {
  ByCause<std::vector<std::string>, std::vector<NodeId>> alike;
  for (const UplinkChange& change : worst_first) {
    alike[{kind_of_switch(scenario, change.id), change.before.words(), change.after.words(),
           change.lost_words()}]
        .push_back(change.id);
  }
  Table table{"Uplinks that change", {"tier", "before", "after", "lost", "switches"}};
  for (const auto& [figures, ids] : alike) {
    std::string names = scenario.before.node(ids.front()).name();
    if (ids.size() > 1) names += fmt::format(" and {} more", ids.size() - 1);
    table.rows.emplace_back(figures).push_back(std::move(names));
  }
  return table;
}

void report_less_bandwidth(const Scenario& scenario, const std::vector<UplinkChange>& worst_first,
                           Severity severity, Report& report) {
  Places places;
  std::vector<std::string> shares;
  for (const UplinkChange& change : worst_first) {
    // FDR's rate is no whole number, so exactly half of the links can come out a little under half.
    constexpr double kHalf = 0.5 - 1e-9;
    const bool is_serious = change.lost_share() >= kHalf;
    // A switch that is gone has no bandwidth to speak of, and its hosts have their own finding.
    if (!scenario.aftermath.keeps(change.id) || is_serious != (severity == Severity::warning))
      continue;
    shares.push_back(change.lost_words());
    places.emplace_back(
        noted_place(scenario.before, change.id,
                    fmt::format("from {} to {}", change.before.words(), change.after.words())));
  }
  if (places.empty()) return;
  std::string message = fmt::format("{} would lose {}{} of {} uplink bandwidth",
                                    text::counted(places.size(), "switch"),
                                    shares.front() == shares.back() ? "" : "up to ", shares.front(),
                                    places.size() == 1 ? "its" : "their");
  report.add(rules::outage_less_bandwidth, std::move(places), std::move(message)).severity =
      severity;
}

}  // namespace

void check_lost_uplinks(const Scenario& scenario, Report& report) {
  text::Json::Array listed;
  std::vector<UplinkChange> changes;
  std::size_t unrated = 0;
  for (const NodeId id : switches_in_question(scenario)) {
    const UplinkChange change{id, capacity_in(scenario, scenario.before, id),
                              capacity_in(scenario, scenario.after, id)};
    if (change.before.cables == 0) continue;
    listed.push_back(uplinks_json(scenario, change));
    if (change.after.cables == change.before.cables) continue;
    changes.push_back(change);
    unrated += change.before.is_rated ? 0 : 1;
  }
  report.details.emplace_back("uplinks", std::move(listed));
  if (unrated != 0) {
    report.not_checked.push_back({"the uplink bandwidth of " + text::counted(unrated, "switch"),
                                  "some rates are not known, so the cables were counted"});
  }
  if (changes.empty()) return;
  std::ranges::stable_sort(changes, std::greater(), &UplinkChange::lost_share);
  report.tables.push_back(uplinks_table(scenario, changes));
  report_less_bandwidth(scenario, changes, Severity::warning, report);
  report_less_bandwidth(scenario, changes, Severity::info, report);
}

}  // namespace ibwarden::audit::outage
