#include "plan.hpp"

#include <algorithm>
#include <filesystem>

#include "ibwarden/fabric/master.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/qos/lint.hpp"
#include "ibwarden/qos/opensm/paths.hpp"
#include "ibwarden/qos/opensm/ports.hpp"
#include "ibwarden/rollout/rules.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::rollout {
namespace {

namespace opensm = qos::opensm;
using text::Json;

std::string ranges_text(const opensm::Ranges& ranges) {
  std::vector<std::string> parts;
  for (const auto& [first, last] : ranges) {
    parts.push_back(first == last ? fmt::format("{:#x}", first)
                                  : fmt::format("{:#x}-{:#x}", first, last));
  }
  return text::join(parts, ",");
}

// One line for each rule that is in force, in order.
std::vector<std::string> rule_lines(const opensm::Config& config) {
  const opensm::PolicyFile* policy = config.policy_in_force();
  if (policy == nullptr) return {};
  std::vector<std::string> lines;
  for (const opensm::MatchRule& rule : policy->rules) {
    std::vector<std::string> terms;
    if (!rule.service_ids.empty()) terms.push_back("service id " + ranges_text(rule.service_ids));
    if (!rule.pkeys.empty()) terms.push_back("P_Key " + ranges_text(rule.pkeys));
    if (!rule.qos_classes.empty()) terms.push_back("QoS class " + ranges_text(rule.qos_classes));
    for (const auto group : rule.sources) terms.push_back("from " + policy->groups[group].name);
    for (const auto group : rule.destinations) terms.push_back("to " + policy->groups[group].name);
    lines.push_back(fmt::format("SL{} for {}", rule.level.sl,
                                terms.empty() ? "every path" : text::join(terms, ", ")));
  }
  lines.push_back(fmt::format("SL{} by default", policy->default_level.sl));
  return lines;
}

void describe_keys(const Plan& plan, Report& report) {
  const opensm::Options& from = plan.old_intent.config.options;
  const opensm::Options& to = plan.new_intent.config.options;
  Table table{"Changes to " + from.file, {"key", "now", "new"}};
  Json::Array changes;
  for (const std::string& key : changed_keys(from, to)) {
    const auto value_in = [&](const opensm::Options& options) {
      const opensm::OptionLine* line = options.find(key);
      return line != nullptr ? std::optional(line->value) : std::nullopt;
    };
    table.rows.push_back({key, value_in(from).value_or("-"), value_in(to).value_or("-")});
    changes.emplace_back(
        Json::Object{{"key", key}, {"old", value_in(from)}, {"new", value_in(to)}});
  }
  if (!changes.empty()) report.tables.push_back(std::move(table));
  report.details.emplace_back("changes", std::move(changes));
}

void describe_rules(const Plan& plan, Report& report) {
  const std::vector<std::string> from = rule_lines(plan.old_intent.config);
  const std::vector<std::string> to = rule_lines(plan.new_intent.config);
  report.details.emplace_back("match_rules",
                              Json::Object{{"old", Json::Array(from.begin(), from.end())},
                                           {"new", Json::Array(to.begin(), to.end())}});
  if (plan.to_install[1] == plan.to_restore[1] && from == to) return;
  Table table{"Rules of " + plan.to_install[1].path + ", which is replaced whole", {"", "rule"}};
  for (const std::string& line : from) {
    if (std::ranges::count(to, line) == 0) table.rows.push_back({"-", line});
  }
  for (const std::string& line : to) {
    table.rows.push_back({std::ranges::count(from, line) == 0 ? "+" : "", line});
  }
  report.tables.push_back(std::move(table));
}

void warn_of_bounces(const Plan& plan, Report& report) {
  const Fabric& fabric = plan.before.fabric;
  Places hosts;
  for (const PortRef port : ports_changing_lanes(plan.new_intent.config.options, fabric)) {
    if (!fabric.node(port.node).is_switch()) hosts.emplace_back(place_of(fabric, port));
  }
  report.details.emplace_back("links_bouncing", hosts.size());
  if (hosts.empty()) return;
  const std::string links = text::counted(hosts.size(), "host link");
  report.add(rules::qos_links_bounce, std::move(hosts),
             fmt::format("{} will bounce, since the number of lanes changes; the reload command "
                         "then runs a second time, because OpenSM needs two sweeps for that",
                         links));
}

// Ports that have lost a table which OpenSM believes to be in place, and will not write again.
Places lost_tables(const Plan& plan) {
  Places lost;
  const Fabric& fabric = plan.before.fabric;
  const opensm::Options& from = plan.old_intent.config.options;
  const opensm::Options& to = plan.new_intent.config.options;
  using Kind = qos::drift::Difference::Kind;
  for (const auto& difference : qos::drift::compare(plan.old_intent, plan.before).differences) {
    const bool of_map = difference.kind == Kind::sl_to_vl;
    const bool of_table = of_map || difference.kind == Kind::arbitration;
    if (!of_table || difference.never_loaded) continue;
    for (const PortRef port : difference.ports) {
      const auto facts = opensm::facts_of(fabric, port);
      if (!facts) continue;
      const opensm::PortProgram was = opensm::program(from, *facts);
      const opensm::PortProgram will = opensm::program(to, *facts);
      if (of_map ? was.sl_to_vl == will.sl_to_vl : was.high == will.high || was.low == will.low) {
        lost.emplace_back(place_of(fabric, port));
      }
    }
  }
  return lost;
}

// With QoS off OpenSM has seen no table, and its blank copy equals any table of all zeros.
Places blank_tables(const Plan& plan) {
  if (plan.old_intent.config.options.qos.value) return {};
  Places skipped;
  const auto blank = [](const auto& table) {
    return table &&
           std::ranges::all_of(*table, [](auto entry) { return entry == decltype(entry){}; });
  };
  for (const auto& [port, held] : *plan.before.qos) {
    const auto facts = opensm::facts_of(plan.before.fabric, port);
    if (!facts) continue;
    const opensm::PortProgram will = opensm::program(plan.new_intent.config.options, *facts);
    if ((blank(will.high) && !blank(held.high)) || (blank(will.low) && !blank(held.low)) ||
        (blank(will.sl_to_vl) && !held.sl_to_vl.empty() &&
         held.sl_to_vl.front().lanes != SlToVl{})) {
      skipped.emplace_back(place_of(plan.before.fabric, port));
    }
  }
  return skipped;
}

void warn_of_restart(const Plan& plan, Report& report) {
  const opensm::Config& from = plan.old_intent.config;
  const opensm::Options& to = plan.new_intent.config.options;
  const std::size_t findings = report.findings.size();
  const auto warn = [&](Places where, const std::string& why) {
    report.add(rules::qos_restart_needed, std::move(where),
               "OpenSM needs a restart, and SIGHUP will not do: " + why);
  };
  for (const std::string& key : changed_keys(from.options, to)) {
    if (!opensm::needs_restart(key)) continue;
    if (key == "qos_policy_file" &&
        from.options.qos_policy_file.value == to.qos_policy_file.value) {
      continue;
    }
    warn({FilePlace{from.options.file}}, "it reads " + key + " only when it starts");
  }
  if (from.options.qos.value && from.policy && from.policy->rejection &&
      plan.old_files.policy->bytes.find("qos-ulps") != std::string::npos) {
    warn({from.policy->rejection->where},
         "for one sweep, it adds the qos-ulps rules of a file that it discarded to the next file");
  }
  if (Places lost = lost_tables(plan); !lost.empty()) {
    warn(std::move(lost), "ports have lost tables that it believes them to hold");
  }
  if (Places skipped = blank_tables(plan); !skipped.empty()) {
    warn(std::move(skipped), "when SIGHUP turns QoS on, it skips a table of all zeros");
  }
  report.details.emplace_back("restart_needed", report.findings.size() != findings);
}

void name_other_managers(const Plan& plan, Report& report) {
  const Fabric& fabric = plan.before.fabric;
  Places where;
  std::vector<std::string> names;
  for (const Manager& manager : plan.before.managers.value_or(std::vector<Manager>())) {
    if (manager.state == ManagerState::master) continue;
    names.push_back(fabric.node(manager.port.node).name());
    where.emplace_back(place_of(
        fabric, manager.port,
        fmt::format("{}, priority {}", to_string(manager.state), unsigned{manager.priority})));
  }
  if (names.empty()) return;
  report.add(rules::qos_standby_files, std::move(where),
             fmt::format("only the master's files are changed: the standby on {} still holds the "
                         "old files, and would impose them on taking over",
                         text::listed(names)));
}

}  // namespace

Plan make_plan(const qos::Policy& policy, const opensm::Files& site, Snapshot before) {
  const std::string folder = std::filesystem::absolute(site.options.name).parent_path();
  qos::Emitted emitted = qos::emit(policy, {.folder = folder, .base = site, .snapshot = &before});
  emitted.files.options.name = site.options.name;
  const opensm::File& rules = *emitted.files.policy;
  if (!rules.name.starts_with('/')) {
    throw Error(opensm::parse_options(site.options.name, site.options.bytes).qos_policy_file.where,
                "qos_policy_file is a relative path, so the file that OpenSM reads is not known",
                "give the whole path, and restart OpenSM");
  }
  Plan plan{
      .old_files = site,
      .old_intent = qos::drift::intent_of(opensm::parse_config(site)),
      .new_files = emitted.files,
      .new_intent = qos::drift::intent_of(policy, emitted),
      .to_install = {{site.options.name, emitted.files.options.bytes}, {rules.name, rules.bytes}}};
  for (const opensm::File& file : emitted.environments) {
    plan.to_install.push_back({file.name, file.bytes});
  }
  plan.to_restore = present_state(plan.to_install);
  if (plan.to_restore.front().bytes != site.options.bytes) {
    throw Error({site.options.name}, "it changed while the fabric was being read", "try again");
  }
  const opensm::PathModel paths(plan.new_intent.config, before.fabric, master_of(before));
  if (const auto& problem = paths.rejection()) {
    throw Error(emitted.origin_of(problem->where),
                "OpenSM would discard the policy file: " + problem->cause, problem->remedy);
  }
  plan.lint = qos::lint(qos::subject_of(policy, std::move(emitted))).findings;
  std::erase_if(plan.lint,
                [](const Finding& finding) { return finding.severity == Severity::info; });
  plan.before = std::move(before);
  return plan;
}

Report describe(const Plan& plan) {
  Report report = report_on(plan.before);
  describe_keys(plan, report);
  describe_rules(plan, report);
  Json::Array files;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < plan.to_install.size(); ++i) {
    if (plan.to_install[i] == plan.to_restore[i]) continue;
    files.emplace_back(plan.to_install[i].path);
    names.push_back(std::filesystem::path(plan.to_install[i].path).filename());
  }
  report.details.emplace_back("files", std::move(files));
  report.headlines.push_back(names.empty() ? "The files already hold this policy"
                                           : "Files to write: " + text::listed(names));
  report.findings.insert(report.findings.end(), plan.lint.begin(), plan.lint.end());
  warn_of_bounces(plan, report);
  warn_of_restart(plan, report);
  name_other_managers(plan, report);
  return report;
}

std::vector<PortRef> ports_changing_lanes(const opensm::Options& options, const Fabric& fabric) {
  std::vector<PortRef> ports;
  for (const Link& link : fabric.links()) {
    for (const PortRef end : {link.a, link.b}) {
      const auto facts = opensm::facts_of(fabric, end);
      if (!facts) continue;
      const auto lanes = opensm::program(options, *facts).operational_vls;
      if (lanes && *lanes != fabric.port(end).settings->operational_vls) ports.push_back(end);
    }
  }
  return ports;
}

std::vector<std::string> changed_keys(const opensm::Options& from, const opensm::Options& to) {
  std::map<std::string, std::array<std::optional<std::string>, 2>> values;
  for (const opensm::OptionLine& line : from.lines) values[line.key][0] = line.value;
  for (const opensm::OptionLine& line : to.lines) values[line.key][1] = line.value;
  std::vector<std::string> keys;
  for (auto& [key, pair] : values) {
    // A stock file spells out that each table is not set.
    for (auto& value : pair) {
      const bool unset = value == "(null)" || (key.ends_with("_max_vls") && value == "0") ||
                         (key.ends_with("_high_limit") && value == "-1");
      if (opensm::is_table_key(key) && unset) value.reset();
    }
    if (pair[0] != pair[1]) keys.push_back(key);
  }
  return keys;
}

}  // namespace ibwarden::rollout
