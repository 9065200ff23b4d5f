#include <algorithm>

#include "cabling/words.hpp"
#include "ibwarden/fabric/adaptive.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/fabric/route.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "outage/roll.hpp"
#include "outage/scenario.hpp"

namespace ibwarden::audit {
namespace outage {
namespace {

// A link that is not active cannot carry rerouted traffic. But if no link is active, no manager has
// run yet, and then every link counts as working.
Outage idle_trunks(const Fabric& fabric) {
  Outage idle;
  bool has_active = false;
  for (const Link& link : fabric.links()) {
    const bool is_active = fate_at(fabric, link.a, true) == Fate::onward;
    has_active |= is_active;
    if (!is_active && fabric.node(link.b.node).is_switch()) idle.cables.insert(link.a);
  }
  return has_active ? idle : Outage();
}

// "Without spine001, and the cable leaf001 port 5 <-> spine002 port 1".
std::string outage_words(const Fabric& fabric, const Outage& outage) {
  constexpr std::size_t kMostSwitchesNamed = 4;
  constexpr std::size_t kMostCablesNamed = 2;
  std::vector<std::string> parts;
  if (outage.switches.size() > kMostSwitchesNamed) {
    parts.push_back(text::counted(outage.switches.size(), "switch"));
  } else {
    for (const NodeId id : outage.switches) parts.push_back(fabric.node(id).name());
  }
  if (outage.cables.size() > kMostCablesNamed) {
    parts.push_back(text::counted(outage.cables.size(), "cable"));
  } else {
    for (const PortRef end : outage.cables) {
      parts.push_back(fmt::format("the cable {} <-> {}", port_name(fabric, end),
                                  port_name(fabric, fabric.link_at(end).b)));
    }
  }
  return "Without " + (parts.empty() ? "any cable" : text::listed(parts));
}

void describe_scenario(const Scenario& scenario, const Outage& outage, Report& report) {
  const Fabric& fabric = scenario.snapshot.fabric;
  report.headlines.push_back(outage_words(fabric, outage));
  if (const auto stranded = scenario.aftermath.stranded(); !stranded.empty()) {
    std::string names = fabric.node(stranded.front()).name();
    if (stranded.size() > 1) names += " and " + text::counted(stranded.size() - 1, "more switch");
    report.headlines.push_back("That also cuts off " + names);
  }
  if (scenario.is_about_some) {
    report.headlines.push_back("Only for the " + HostRoll(fabric, scenario.chosen).counted() +
                               " of --hosts");
  }
  report.summary.emplace_back("switches_out", outage.switches.size());
  report.summary.emplace_back("links_lost",
                              scenario.before.links().size() - scenario.after.links().size());
}

struct HostGroup {
  std::string key;
  std::string label;
  Hurt ports;
};

void list_hosts(const Fabric& fabric, const std::vector<HostGroup>& groups, Report& report) {
  using text::Json;
  Table table{"", {"hosts that", "count", "list"}};
  Json::Object lists;
  Json::Object nameless;
  for (const auto& [key, label, ports] : groups) {
    const HostRoll roll(fabric, ports.value_or(std::set<PortRef>()));
    const std::vector<std::string> names = roll.names();
    const auto if_known = [known = ports.has_value()](const Json& json) {
      return known ? json : Json();
    };
    Json::Array guids;
    for (const NodeId id : roll.nameless()) guids.emplace_back(to_string(fabric.node(id).guid));
    report.summary.emplace_back("hosts_" + key, if_known(names.size()));
    report.details.emplace_back("hosts_" + key, if_known(Json::Array(names.begin(), names.end())));
    lists.emplace_back(key, if_known(roll.host_list()));
    nameless.emplace_back(key, if_known(guids));

    std::string count = ports ? text::with_commas(names.size()) : "not known";
    if (!guids.empty()) count += fmt::format(" (+{} unnamed)", guids.size());
    table.rows.push_back({label, count, roll.host_list()});
    if (roll.unlisted() == 0) continue;
    report.not_checked.push_back(
        {fmt::format("the names of {} of the hosts that {}", roll.unlisted(), label),
         "their descriptions hold no name that scontrol accepts, so the host lists leave them out; "
         "give --node-name-map"});
  }
  report.details.emplace_back("host_lists", std::move(lists));
  report.details.emplace_back("unnamed_adapters", std::move(nameless));
  report.tables.insert(report.tables.begin(), std::move(table));
}

void report_unknown_hosts(const std::vector<std::string>& names, Report& report) {
  if (names.empty()) return;
  Places places;
  for (const std::string& name : names) {
    places.emplace_back(PortPlace{.node = name, .host = name.substr(0, name.find(':'))});
  }
  report.add(rules::outage_unknown_host, std::move(places),
             counted_that(names.size(), "host", "is", "are") + " not on the fabric");
}

}  // namespace

std::set<NodeId> Scenario::chosen_switches(const Fabric& fabric) const {
  std::set<NodeId> switches;
  for (const PortRef port : chosen) {
    const auto peer = fabric.port(port).peer;
    if (peer && fabric.node(peer->node).is_switch()) switches.insert(peer->node);
  }
  return switches;
}

}  // namespace outage

Report what_if(const Snapshot& snapshot, const Outage& taken_out,
               const std::optional<HostPorts>& hosts) {
  using namespace outage;
  Report report = report_on(snapshot);
  if (!knows_every_cable(snapshot)) {
    report.not_checked.push_back({"hosts and paths in the part that was not seen",
                                  "the scan is incomplete, so any of these lists may be wrong"});
  }
  const Outage idle = idle_trunks(snapshot.fabric);
  if (!idle.cables.empty()) {
    report.not_checked.push_back({fmt::format("whether {} would come up",
                                              text::counted(idle.cables.size(), "inactive link")),
                                  "a link between switches that is not active counts as missing"});
  }
  const Fabric before = without(snapshot.fabric, idle);
  const Aftermath aftermath(before, taken_out, master_of(snapshot));
  Outage gone = taken_out;
  for (const NodeId id : aftermath.stranded()) gone.switches.insert(id);
  const Fabric after = without(before, gone);
  const std::vector<PortRef> chosen = hosts ? hosts->ports : endpoints_of(before);
  const Scenario scenario{.snapshot = snapshot,
                          .before = before,
                          .after = after,
                          .aftermath = aftermath,
                          .tiers = Tiers(snapshot.fabric),
                          .chosen = {chosen.begin(), chosen.end()},
                          .is_about_some = hosts.has_value()};

  describe_scenario(scenario, taken_out, report);
  if (hosts) report_unknown_hosts(hosts->missing, report);
  check_lost_managers(scenario, report);
  const LostPorts lost = check_hosts(scenario, report);
  const Hurt at_risk = check_updown_paths(scenario, report);
  check_new_single_points(scenario, report);
  check_lost_uplinks(scenario, report);
  const Hurt rerouted = check_crossing_routes(scenario, report);
  list_hosts(
      before,
      {{"cut_off", "are cut off", lost.of_cut_off_hosts},
       {"degraded", "lose some ports", lost.of_other_hosts},
       {"at_risk", "may lose routes", at_risk},
       {"rerouted",
        adaptive_levels(snapshot) == 0 ? "route across the outage" : "may route across the outage",
        rerouted}},
      report);
  return report;
}

}  // namespace ibwarden::audit
