#include "ibwarden/sm/status.hpp"

#include <algorithm>

#include "checks.hpp"
#include "ibwarden/audit/manager_rules.hpp"
#include "ibwarden/audit/managers.hpp"
#include "ibwarden/fabric/addressed.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/qos/failover.hpp"
#include "ibwarden/sm/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::sm {
namespace {

using sweep::Liveness;
using text::Json;

// The master first, and then in the order in which they would take over.
std::vector<Manager> in_order_of_succession(const Snapshot& snapshot) {
  std::vector<Manager> managers = snapshot.managers.value_or(std::vector<Manager>());
  std::ranges::sort(managers, [](const Manager& a, const Manager& b) {
    return a.state != b.state ? a.state > b.state : outranks(a, b);
  });
  return managers;
}

void list_managers(const Snapshot& snapshot, const std::optional<Liveness>& liveness,
                   const std::vector<ManagerFiles>& files, Report& report) {
  const Fabric& fabric = snapshot.fabric;
  const std::vector<Manager> managers = in_order_of_succession(snapshot);
  Table table{"", {"node", "port", "port GUID", "LID", "state", "priority", "activity"}};
  if (!files.empty()) table.columns.emplace_back("file");
  Json::Array listed;
  for (const Manager& manager : managers) {
    const Node& node = fabric.node(manager.port.node);
    const ManagerFiles* own = files_of(manager, managers, files);
    const auto moves =
        liveness ? std::optional(liveness->active.contains(manager.port)) : std::nullopt;
    table.rows.push_back({node.name(), to_string(manager.port.port), to_string(manager.guid),
                          to_string(fabric.lid(manager.port)), to_string(manager.state),
                          std::to_string(manager.priority),
                          text::with_commas(manager.activity) + (moves == true ? ", rising" : "")});
    if (!files.empty()) table.rows.back().push_back(own != nullptr ? own->name() : "?");
    listed.emplace_back(Json::Object{{"guid", to_string(manager.guid)},
                                     {"state", to_string(manager.state)},
                                     {"priority", manager.priority},
                                     {"activity", manager.activity},
                                     {"activity_rising", moves},
                                     {"node", node.name()},
                                     {"node_guid", to_string(node.guid)},
                                     {"port", number(manager.port.port)},
                                     {"lid", number(fabric.lid(manager.port))},
                                     {"embedded", node.is_switch()},
                                     {"file", own != nullptr ? Json(own->name()) : Json()}});
  }
  if (!managers.empty()) report.tables.push_back(std::move(table));
  report.details.emplace_back("managers", std::move(listed));
}

void list_files(const std::vector<ManagerFiles>& files, Report& report) {
  if (files.empty()) return;
  Table table{"How long each manager would wait as a standby, before it starts its first sweep",
              {"file", "polls", "takes over after"}};
  Json::Array listed;
  for (const ManagerFiles& each : files) {
    const qos::Polling polling = qos::polling_of(each.config.options);
    table.rows.push_back({each.name(), to_string(polling), qos::time_to_notice(polling)});
    listed.emplace_back(Json::Object{{"file", each.name()},
                                     {"sminfo_polling_timeout", polling.interval.count()},
                                     {"polling_retry_number", polling.retries},
                                     {"least_takeover_seconds", polling.soonest().count()},
                                     {"most_takeover_seconds", polling.latest().count()}});
  }
  report.tables.push_back(std::move(table));
  report.details.emplace_back("manager_files", std::move(listed));
}

// The polling of the standby that would take over, if the files tell it.
std::optional<qos::Polling> polling_of_successor(const Snapshot& snapshot,
                                                 const std::vector<ManagerFiles>& files) {
  const auto standbys = audit::managers_in(snapshot, ManagerState::standby);
  if (standbys.empty() || files.empty()) return std::nullopt;
  if (const ManagerFiles* own = files_of(standbys[0], snapshot.managers.value(), files)) {
    return qos::polling_of(own->config.options);
  }
  // Whose file is whose does not matter if every manager's is here, and they all poll alike.
  const qos::Polling first = qos::polling_of(files.front().config.options);
  const bool alike = std::ranges::all_of(files, [&](const ManagerFiles& each) {
    return qos::polling_of(each.config.options) == first;
  });
  return alike && files.size() >= snapshot.managers.value().size() ? std::optional(first)
                                                                   : std::nullopt;
}

void name_the_successor(const Snapshot& snapshot, const std::vector<ManagerFiles>& files,
                        Report& report) {
  const auto master = sole_master(snapshot);
  const auto standbys = audit::managers_in(snapshot, ManagerState::standby);
  const auto described = [&](const Manager& manager) {
    return Json::Object{{"node", name_of(snapshot.fabric, manager.port)},
                        {"guid", to_string(manager.guid)}};
  };
  report.details.emplace_back("master", master ? described(*master) : Json());
  report.details.emplace_back("successor", standbys.empty() ? Json() : described(standbys[0]));
  if (!master) return;
  std::string line = name_of(snapshot.fabric, master->port) + " is master";
  if (!standbys.empty()) {
    line += fmt::format("; {} would take over", name_of(snapshot.fabric, standbys[0].port));
    if (const auto polling = polling_of_successor(snapshot, files)) {
      line += fmt::format(", after {} and a sweep", qos::time_to_notice(*polling));
    }
  }
  report.headlines.push_back(std::move(line));
  const ManagerFiles* own = files_of(*master, snapshot.managers.value(), files);
  if (own == nullptr) return;
  const qos::Priorities written = qos::priorities_of(own->config.options);
  if (written.as_standby != master->priority && written.as_master == master->priority) {
    report.headlines.push_back(
        fmt::format("The master's priority is its master_sm_priority; as a standby it has {}",
                    written.as_standby));
  }
}

// Stopping a stalled manager helps only if it holds up a standby.
void add_stalled(const Snapshot& snapshot, bool may_be_master, Places where, std::string message,
                 Report& report) {
  Finding& finding = report.add(rules::sm_stalled, std::move(where), std::move(message));
  if (!may_be_master || audit::managers_in(snapshot, ManagerState::standby).empty()) {
    finding.fix = "read that manager's log, and restart it";
  }
}

void check_liveness(const Snapshot& snapshot, const Liveness& liveness, Report& report) {
  for (const Manager& master : audit::managers_in(snapshot, ManagerState::master)) {
    const Places where = {audit::place_of_manager(snapshot.fabric, master)};
    const std::string name = name_of(snapshot.fabric, master.port);
    if (!liveness.active.contains(master.port)) {
      add_stalled(
          snapshot, true, where,
          fmt::format("the activity count of the master on {} stayed at {} for {}", name,
                      text::with_commas(master.activity), text::format_duration(liveness.watched)),
          report);
    }
    if (liveness.administrator_answers == false) {
      report.add(rules::sm_sa_silent, where,
                 fmt::format("the master on {} does not answer a path query", name));
    }
  }
}

// A manager that does not answer gets a finding of its own, so its gap is not reported as well.
Report report_without_silent_managers(const Snapshot& snapshot) {
  if (std::ranges::none_of(snapshot.gaps, sweep::is_of_silent_manager)) return report_on(snapshot);
  Snapshot rest = snapshot;
  std::erase_if(rest.gaps, sweep::is_of_silent_manager);
  Report report = report_on(rest);
  report.complete = false;
  return report;
}

void check_silent_managers(const Snapshot& snapshot, Report& report) {
  Places where;
  std::vector<std::string> names;
  for (const PortRef port : audit::silent_managers(snapshot)) {
    where.emplace_back(place_of(snapshot.fabric, port));
    names.push_back(name_of(snapshot.fabric, port));
  }
  if (where.empty()) return;
  // sm.none would have the same cause, so this finding replaces it.
  const auto says_none = [](const Finding& finding) { return finding.rule == rules::sm_none.name; };
  const bool none_at_work =
      snapshot.managers.value().empty() && std::erase_if(report.findings, says_none) != 0;
  add_stalled(
      snapshot, audit::managers_in(snapshot, ManagerState::master).empty(), std::move(where),
      fmt::format("a manager holds its port on {} (IsSM is set), but does not answer{}",
                  text::listed(names),
                  none_at_work ? "; there is no other manager, so new connections fail" : ""),
      report);
}

// Comparing the managers' files needs no fabric, so a dump without managers will do for that.
void mark_incomplete_if_master_is_unknown(const Snapshot& snapshot, bool compares_files,
                                          Report& report) {
  const bool is_known =
      !audit::managers_in(snapshot, ManagerState::master).empty() ||
      std::ranges::count(report.findings, rules::sm_none.name, &Finding::rule) != 0;
  if (is_known || !report.complete || (compares_files && !snapshot.managers)) return;
  report.add(rules::scan_incomplete, {}, "it is not known whether the subnet has a master").fix =
      "run 'ibwarden sm status' on the live fabric, or give a snapshot from 'ibwarden audit -o "
      "FILE'";
  report.complete = false;
}

}  // namespace

void check_ports_point_at(const Snapshot& snapshot, const Manager& master, Report& report) {
  const Fabric& fabric = snapshot.fabric;
  const Lid lid = fabric.lid(master.port);
  Places where;
  for (const PortRef port : addressed_ports(fabric)) {
    const Lid held = fabric.port(port).settings.value().sm_lid;
    if (held != lid)
      where.emplace_back(place_of(fabric, port, fmt::format("points at LID {}", held)));
  }
  if (where.empty()) return;
  const std::string ports =
      text::counted(where.size(), "port") + (where.size() == 1 ? " points" : " point");
  report.add(rules::sm_stale_ports, std::move(where),
             fmt::format("the master on {} has LID {}, but {} elsewhere",
                         name_of(fabric, master.port), lid, ports));
}

Report status(const Snapshot& snapshot, const std::optional<Liveness>& liveness,
              const std::vector<ManagerFiles>& files) {
  Report report = report_without_silent_managers(snapshot);
  report.title = "Subnet managers";
  list_managers(snapshot, liveness, files, report);
  name_the_successor(snapshot, files, report);
  list_files(files, report);
  audit::check_managers(snapshot, report);
  check_silent_managers(snapshot, report);
  if (const auto master = sole_master(snapshot)) check_ports_point_at(snapshot, *master, report);
  if (liveness) {
    check_liveness(snapshot, *liveness, report);
  } else {
    report.not_checked.push_back({"whether the master works", "that needs a live fabric"});
  }
  // A live scan that found no cable is not an answer about the managers.
  if (liveness && snapshot.complete() && snapshot.fabric.nodes().size() < 2) {
    report.add(rules::scan_incomplete, {}, "no cable was found: the local port is down").fix =
        "check this host's cable, or choose another port with -C and -P";
    report.complete = false;
  }
  mark_incomplete_if_master_is_unknown(snapshot, !files.empty(), report);
  check_files(files, report);
  const std::size_t managers = snapshot.managers ? snapshot.managers->size() : 0;
  if (managers > 1 && files.size() < managers) {
    report.not_checked.push_back(
        {"whether the managers' files agree",
         fmt::format("give --opensm-conf for each of the {} managers", managers)});
  }
  return report;
}

}  // namespace ibwarden::sm
