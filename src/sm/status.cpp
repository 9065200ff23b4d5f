#include "ibwarden/sm/status.hpp"

#include <algorithm>

#include "checks.hpp"
#include "ibwarden/audit/manager_rules.hpp"
#include "ibwarden/audit/managers.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/sm/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "reach.hpp"

namespace ibwarden::sm {
namespace {

using text::Json;

// The master first, and then in the order in which they would take over.
std::vector<Manager> in_order_of_succession(const Snapshot& snapshot) {
  std::vector<Manager> managers = snapshot.managers.value_or(std::vector<Manager>());
  std::ranges::sort(managers, [](const Manager& a, const Manager& b) {
    return a.state != b.state ? a.state > b.state : audit::outranks(a, b);
  });
  return managers;
}

void list_managers(const Snapshot& snapshot, const std::optional<Vitals>& vitals,
                   const std::vector<ManagerFiles>& files, Report& report) {
  const Fabric& fabric = snapshot.fabric;
  const std::vector<Manager> managers = in_order_of_succession(snapshot);
  Table table{"", {"node", "port", "port GUID", "LID", "state", "priority", "activity"}};
  if (!files.empty()) table.columns.emplace_back("file");
  Json::Array listed;
  for (const Manager& manager : managers) {
    const Node& node = fabric.node(manager.port.node);
    const ManagerFiles* own = files_of(manager, managers, files);
    const auto moves = vitals ? std::optional(vitals->active.contains(manager.port)) : std::nullopt;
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
  Table table{"As a standby, before its first sweep", {"file", "polls", "takes over after"}};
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

void name_the_heir(const Snapshot& snapshot, const std::vector<ManagerFiles>& files,
                   Report& report) {
  const auto masters = audit::managers_in(snapshot, ManagerState::master);
  const auto standbys = audit::managers_in(snapshot, ManagerState::standby);
  const auto described = [&](const Manager& manager) {
    return Json::Object{{"node", name_of(snapshot.fabric, manager.port)},
                        {"guid", to_string(manager.guid)}};
  };
  report.details.emplace_back("master", masters.size() == 1 ? described(masters[0]) : Json());
  report.details.emplace_back("successor", standbys.empty() ? Json() : described(standbys[0]));
  if (masters.size() != 1) return;
  std::string line = name_of(snapshot.fabric, masters[0].port) + " is master";
  if (!standbys.empty()) {
    line += fmt::format("; {} would take over", name_of(snapshot.fabric, standbys[0].port));
    if (const auto polling = polling_of_heir(snapshot, files)) {
      line += fmt::format(", after {} and a sweep", qos::time_to_notice(*polling));
    }
  }
  report.headlines.push_back(std::move(line));
}

// Stopping a stalled manager helps only if it holds up a standby.
void add_stalled(const Snapshot& snapshot, bool may_be_master, Places where, std::string message,
                 Report& report) {
  Finding& finding = report.add(rules::sm_stalled, std::move(where), std::move(message));
  if (!may_be_master || audit::managers_in(snapshot, ManagerState::standby).empty()) {
    finding.fix = "read that manager's log, and restart it";
  }
}

void check_vitals(const Snapshot& snapshot, const Vitals& vitals, Report& report) {
  for (const Manager& master : audit::managers_in(snapshot, ManagerState::master)) {
    const Places where = {audit::place_of_manager(snapshot.fabric, master)};
    const std::string name = name_of(snapshot.fabric, master.port);
    if (!vitals.active.contains(master.port)) {
      add_stalled(
          snapshot, true, where,
          fmt::format("the activity count of the master on {} stayed at {} for {}", name,
                      text::with_commas(master.activity), text::format_duration(vitals.watched)),
          report);
    }
    if (vitals.administrator_answers == false) {
      report.add(rules::sm_sa_silent, where,
                 fmt::format("the master on {} does not answer a path query", name));
    }
  }
}

void check_silent_managers(const Snapshot& snapshot, Report& report) {
  Places where;
  std::vector<std::string> names;
  for (const PortRef port : audit::silent_managers(snapshot)) {
    where.emplace_back(place_of(snapshot.fabric, port));
    names.push_back(name_of(snapshot.fabric, port));
  }
  if (where.empty()) return;
  // The unanswered request, and that no manager is at work, have this same cause.
  const bool no_other = snapshot.managers.value().empty();
  bool none_at_work = false;
  std::erase_if(report.findings, [&](const Finding& finding) {
    if (no_other && finding.rule == rules::sm_none.name) return none_at_work = true;
    return finding.rule == rules::scan_incomplete.name &&
           finding.message.ends_with("the subnet manager's state: no reply");
  });
  add_stalled(snapshot, audit::managers_in(snapshot, ManagerState::master).empty(),
              std::move(where),
              fmt::format("a manager has claimed its port on {}, but does not answer{}",
                          text::listed(names),
                          none_at_work ? "; there is no other, so new connections fail" : ""),
              report);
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

std::optional<qos::Polling> polling_of_heir(const Snapshot& snapshot,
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

Report status(const Snapshot& snapshot, const std::optional<Vitals>& vitals,
              const std::vector<ManagerFiles>& files) {
  Report report = report_on(snapshot);
  report.title = "Subnet managers";
  list_managers(snapshot, vitals, files, report);
  name_the_heir(snapshot, files, report);
  list_files(files, report);
  audit::check_managers(snapshot, report);
  check_silent_managers(snapshot, report);
  const auto masters = audit::managers_in(snapshot, ManagerState::master);
  if (masters.size() == 1) check_ports_point_at(snapshot, masters[0], report);
  if (vitals) {
    check_vitals(snapshot, *vitals, report);
  } else {
    report.not_checked.push_back({"whether the master works", "that takes a live fabric"});
  }
  // A live scan that found no cable is not an answer about the managers.
  if (vitals && snapshot.complete() && snapshot.fabric.nodes().size() < 2) {
    report.add(rules::scan_incomplete, {}, "no cable was found: the local port is down").fix =
        "check this host's cable, or choose another port with -C and -P";
    report.complete = false;
  }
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
