#include "ibwarden/audit/managers.hpp"

#include <algorithm>

#include "ibwarden/audit/manager_rules.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/fabric/select.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit {
namespace {

// A manager could be on a port whose capabilities are unread, or beyond a link that was not
// crossed.
bool may_hide_a_manager(const Node& node) {
  if (node.is_switch() && !node.port(kManagementPort).settings) return true;
  return std::any_of(node.ports.begin() + 1, node.ports.end(), [&](const Port& port) {
    if (node.is_switch()) return port.state != PortState::down && !port.peer;
    return port.peer ? !port.settings : port.state > PortState::down;
  });
}

Places places_of_all_managers(const Snapshot& snapshot) {
  Places places;
  for (const Manager& manager : snapshot.managers.value()) {
    places.emplace_back(place_of_manager(snapshot.fabric, manager));
  }
  for (const PortRef port : silent_managers(snapshot)) {
    places.emplace_back(place_of(snapshot.fabric, port, "has IsSM set, but does not answer"));
  }
  return places;
}

std::string names_of_managers(const Fabric& fabric, const std::vector<Manager>& managers) {
  std::vector<std::string> names;
  names.reserve(managers.size());
  for (const Manager& manager : managers) names.push_back(fabric.node(manager.port.node).name());
  return text::listed(names);
}

void report_no_master(const Snapshot& snapshot, Report& report) {
  std::vector<Manager> waiting = managers_in(snapshot, ManagerState::discovering);
  if (waiting.empty()) waiting = managers_in(snapshot, ManagerState::standby);
  if (waiting.empty()) {
    report.add(rules::sm_none, places_of_all_managers(snapshot),
               "no subnet manager is running: new connections fail, and links cannot come up");
    return;
  }
  report
      .add(rules::sm_none, places_of_all_managers(snapshot),
           fmt::format("no subnet manager is master: {} has not taken over yet",
                       names_of_managers(snapshot.fabric, {waiting.front()})))
      .fix =
      "look again in a minute, which is how long a takeover needs with OpenSM's default polling; "
      "if there is still no master, restart that manager";
}

void check_for_a_standby(const Snapshot& snapshot, const Manager& master, Report& report) {
  const std::vector<Manager> standbys = managers_in(snapshot, ManagerState::standby);
  const auto beside_the_master = [&](const Manager& standby) {
    return share_a_host(snapshot.fabric, master, standby);
  };
  if (!std::ranges::all_of(standbys, beside_the_master)) return;
  report.add(rules::sm_no_standby, places_of_all_managers(snapshot),
             fmt::format("{} is master, and {}", names_of_managers(snapshot.fabric, {master}),
                         standbys.empty() ? "no standby would take over if it stopped"
                                          : "every standby is on the same host"));
}

// A standby shows sm_priority, and NVIDIA's master shows master_sm_priority.
void check_for_a_higher_standby(const Snapshot& snapshot, const Manager& master, Report& report) {
  std::vector<Manager> higher = managers_in(snapshot, ManagerState::standby);
  std::erase_if(higher,
                [&](const Manager& standby) { return standby.priority <= master.priority; });
  if (higher.empty()) return;
  report.add(rules::sm_outranked, places_of_all_managers(snapshot),
             fmt::format("the standby on {} has a higher priority than the master on {}",
                         names_of_managers(snapshot.fabric, higher),
                         names_of_managers(snapshot.fabric, {master})));
}

void check_for_embedded_managers(const Snapshot& snapshot, Report& report) {
  std::vector<Manager> embedded;
  Places places;
  for (const Manager& manager : snapshot.managers.value()) {
    if (!snapshot.fabric.node(manager.port.node).is_switch()) continue;
    embedded.push_back(manager);
    places.emplace_back(place_of_manager(snapshot.fabric, manager));
  }
  if (embedded.empty()) return;
  const bool in_charge = std::ranges::count(embedded, ManagerState::master, &Manager::state) != 0;
  Finding& finding =
      report.add(rules::sm_embedded, std::move(places),
                 fmt::format("a manager runs inside {}: no host's OpenSM files apply {}",
                             names_of_managers(snapshot.fabric, embedded),
                             in_charge ? "while it is master" : "if it takes over"));
  // ibsim attaches an ordinary OpenSM to the first node of its file, which is often a switch.
  if (embedded.size() != snapshot.managers.value().size() && !snapshot.origin.simulated) {
    finding.severity = Severity::warning;
  }
}

}  // namespace

std::vector<Manager> managers_in(const Snapshot& snapshot, ManagerState state) {
  std::vector<Manager> found = snapshot.managers.value_or(std::vector<Manager>());
  std::erase_if(found, [&](const Manager& manager) { return manager.state != state; });
  std::ranges::sort(found, outranks);
  return found;
}

std::vector<PortRef> silent_managers(const Snapshot& snapshot) {
  std::vector<PortRef> silent;
  if (!snapshot.managers) return silent;
  for (const NodeId id : snapshot.fabric.ids()) {
    const Node& node = snapshot.fabric.node(id);
    const unsigned last = node.is_switch() ? 0 : node.port_count();
    for (unsigned index = 0; index <= last; ++index) {
      const PortRef port{id, static_cast<PortNumber>(index)};
      const auto& settings = node.ports[index].settings;
      if (settings && settings->has(Capability::is_sm) &&
          std::ranges::count(*snapshot.managers, port, &Manager::port) == 0) {
        silent.push_back(port);
      }
    }
  }
  return silent;
}

bool share_a_host(const Fabric& fabric, const Manager& a, const Manager& b) {
  const std::string host = host_name(fabric.node(a.port.node));
  // Hosts that were never given a name all have this one.
  const bool named = !host.empty() && !host.starts_with("localhost");
  return a.port.node == b.port.node || (named && host == host_name(fabric.node(b.port.node)));
}

PortPlace place_of_manager(const Fabric& fabric, const Manager& manager) {
  return place_of(
      fabric, manager.port,
      fmt::format("{}, priority {}", to_string(manager.state), unsigned{manager.priority}));
}

void check_managers(const Snapshot& snapshot, Report& report) {
  if (!snapshot.managers) {
    report.not_checked.push_back({"subnet managers", "this file does not hold them"});
    return;
  }
  const std::vector<Node>& nodes = snapshot.fabric.nodes();
  const std::vector<Manager> masters = managers_in(snapshot, ManagerState::master);
  if (masters.size() > 1) {
    report.add(rules::sm_split, places_of_all_managers(snapshot),
               fmt::format("{} are {} master", names_of_managers(snapshot.fabric, masters),
                           masters.size() == 2 ? "both" : "all"));
  } else if (nodes.size() < 2 || std::ranges::any_of(nodes, may_hide_a_manager)) {
    if (masters.empty() || managers_in(snapshot, ManagerState::standby).empty()) {
      report.not_checked.push_back(
          {masters.empty() ? "whether a subnet manager is master" : "whether there is a standby",
           "none was found, but part of the fabric was not seen"});
    }
  } else if (masters.empty()) {
    report_no_master(snapshot, report);
  } else {
    check_for_a_standby(snapshot, masters.front(), report);
    check_for_a_higher_standby(snapshot, masters.front(), report);
  }
  check_for_embedded_managers(snapshot, report);
}

}  // namespace ibwarden::audit
