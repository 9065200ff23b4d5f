#include <algorithm>
#include <filesystem>

#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/qos/failover.hpp"
#include "ibwarden/rollout/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "plan.hpp"
#include "policy_rules.hpp"

namespace ibwarden::rollout {
namespace {

namespace opensm = qos::opensm;
using text::Json;

using Rows = decltype(Table::rows);

Rows rows_of_tables(Rows rows) {
  std::erase_if(rows, [](const auto& row) { return !opensm::is_table_key(row.front()); });
  return rows;
}

// The tables are most of the rows, and nearly always the same on every manager.
void leave_out_masters_tables(Table& table, const Report& report) {
  if (report.tables.empty()) return;
  const Rows own = rows_of_tables(table.rows);
  if (own.empty() || own != rows_of_tables(report.tables.front().rows)) return;
  std::erase_if(table.rows, [](const auto& row) { return opensm::is_table_key(row.front()); });
  table.title += ", in addition to the same table changes as on the master";
}

Json::Array describe_keys(const Change& change, Report& report) {
  const opensm::Options from = opensm::parse_options("", change.old_files.options.bytes);
  const opensm::Options to = opensm::parse_options("", change.new_files.options.bytes);
  Table table{"Changes to " + change.manager.host.shown(change.manager.opensm_conf),
              {"key", "now", "new"}};
  Json::Array changes;
  for (const std::string& key :
       changed_keys(change.old_files.options.bytes, change.new_files.options.bytes)) {
    const auto value_in = [&](const opensm::Options& options) {
      const opensm::OptionLine* line = options.find(key);
      return line != nullptr ? std::optional(line->value) : std::nullopt;
    };
    const auto number_in = [&](const opensm::Options& options) {
      return qos::number_in(options, key, UINT64_MAX);
    };
    if (number_in(from) && number_in(from) == number_in(to)) continue;  // 0x12 is 18
    table.rows.push_back({key, value_in(from).value_or("-"), value_in(to).value_or("-")});
    changes.emplace_back(
        Json::Object{{"key", key}, {"old", value_in(from)}, {"new", value_in(to)}});
  }
  leave_out_masters_tables(table, report);
  if (!changes.empty()) report.tables.push_back(std::move(table));
  return changes;
}

void describe_rules(const Change& change, Report& report) {
  const std::vector<std::string> from = rule_lines(change.old_intent.config.policy_in_force());
  const std::vector<std::string> to = rule_lines(change.new_intent.config.policy_in_force());
  report.details.emplace_back("match_rules",
                              Json::Object{{"old", Json::Array(from.begin(), from.end())},
                                           {"new", Json::Array(to.begin(), to.end())}});
  if (change.to_install[1] == change.to_restore[1] && from == to) return;
  Table table{"Rules of " + change.to_install[1].path + ", which is replaced completely",
              {"", "rule"}};
  for (const std::string& line : from) {
    if (std::ranges::count(to, line) == 0) table.rows.push_back({"-", line});
  }
  for (const std::string& line : to) {
    table.rows.push_back({std::ranges::count(from, line) == 0 ? "+" : "", line});
  }
  report.tables.push_back(std::move(table));
}

Json::Array describe_files(const Change& change, Report& report) {
  Json::Array paths;
  std::vector<std::string> written;
  std::vector<std::string> removed;
  for (std::size_t i = 0; i < change.to_install.size(); ++i) {
    const FileState& file = change.to_install[i];
    if (file == change.to_restore[i]) continue;
    paths.emplace_back(file.path);
    const bool stays = file.bytes && (i != 0 || !change.ends_without_conf);
    (stays ? written : removed).push_back(std::filesystem::path(file.path).filename());
  }
  const std::string& address = change.manager.host.name();
  const std::string where = address.empty() ? "" : " on " + change.manager.name;
  if (paths.empty()) report.headlines.push_back(fmt::format("The files{} need no change", where));
  for (const auto& [verb, names] : {std::pair("write", &written), std::pair("remove", &removed)}) {
    if (names->empty()) continue;
    report.headlines.push_back(fmt::format("Files to {}{}: {}", verb, where, text::listed(*names)));
  }
  return paths;
}

std::string priority_text(const Change& change) {
  if (!change.new_priority) return "-";
  const std::string now = std::to_string(change.manager.seen->priority);
  return change.changes_priority() ? fmt::format("{}, then {}", now, *change.new_priority) : now;
}

std::string process_text(const SiteManager& manager) {
  if (!manager.process) return "not found";
  const ManagerProcess& process = *manager.process;
  return fmt::format("{}{}{}", process.pid, process.unit.empty() ? "" : ", of ", process.unit);
}

Json::Object describe_manager(const Change& change, bool is_master, Table& table) {
  const SiteManager& manager = change.manager;
  const char* role = is_master ? "master" : "standby";
  table.rows.push_back(
      {manager.name, role, manager.opensm_conf, process_text(manager), priority_text(change)});
  Json::Object object{{"host", manager.name},
                      {"role", role},
                      {"opensm_conf", manager.opensm_conf},
                      {"new_priority", change.new_priority},
                      {"restart_needed", !change.restarts.empty()}};
  if (manager.process) {
    const Settings& settings = manager.process->startup.settings;
    object.insert(object.end(), {{"pid", manager.process->pid},
                                 {"unit", manager.process->unit},
                                 {"command_line", Json::Object(settings.begin(), settings.end())}});
  }
  return object;
}

void warn_of_bounces(const Plan& plan, Report& report) {
  const Fabric& fabric = plan.before.fabric;
  Places hosts;
  for (const PortRef port : ports_changing_lanes(plan.master().new_intent.config.options, fabric)) {
    if (!fabric.node(port.node).is_switch()) hosts.emplace_back(place_of(fabric, port));
  }
  report.details.emplace_back("links_bouncing", hosts.size());
  if (hosts.empty()) return;
  const std::string links = text::counted(hosts.size(), "host link");
  report.add(rules::qos_links_bounce, std::move(hosts),
             fmt::format("{} will bounce, since the number of lanes changes; OpenSM is then "
                         "reloaded a second time, because it needs two sweeps for that",
                         links));
}

}  // namespace

Report describe(const Plan& plan) {
  Report report = report_on(plan.before);
  Table table{"Subnet managers", {"host", "role", "file", "process", "priority"}};
  Json::Array managers;
  for (const Change& change : plan.changes) {
    const bool is_master = &change == &plan.master();
    const Json::Object changes{{"changes", describe_keys(change, report)},
                               {"files", describe_files(change, report)}};
    Json::Object manager = describe_manager(change, is_master, table);
    manager.insert(manager.end(), changes.begin(), changes.end());
    managers.emplace_back(std::move(manager));
    if (is_master) report.details.insert(report.details.end(), changes.begin(), changes.end());
    if (!change.unfinished) continue;
    report.headlines.push_back(
        fmt::format("An earlier rollout was left unfinished, so the OpenSM on {} must be reloaded; "
                    "the files from before it are in {}",
                    change.manager.name, change.unfinished->backup));
  }
  describe_rules(plan.master(), report);
  describe_memberships(plan, report);
  report.tables.insert(report.tables.begin(), std::move(table));
  report.details.emplace_back("opensms", std::move(managers));
  const auto needs_restart = [](const Change& change) { return !change.restarts.empty(); };
  report.details.emplace_back("restart_needed", std::ranges::any_of(plan.changes, needs_restart));
  for (const Caution& caution : plan.cautions) report.findings.push_back(caution.finding);
  warn_of_bounces(plan, report);
  return report;
}

}  // namespace ibwarden::rollout
