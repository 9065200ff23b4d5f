#include "ibwarden/qos/drift.hpp"

#include <algorithm>

#include "comparison.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/qos/drift_rules.hpp"
#include "ibwarden/qos/rules.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos::drift {
namespace {

constexpr std::array kRuleOfKind = {rules::qos_sl2vl_drift, rules::qos_vlarb_drift,
                                    rules::qos_port_setting_drift, rules::qos_path_drift};

void add_figures(const TableCoverage& tables, Report& report) {
  const double fraction = tables.pairs == 0 ? 0
                                            : static_cast<double>(tables.pairs_read) /
                                                  static_cast<double>(tables.pairs);
  const bool is_a_sample = tables.pairs_read < tables.pairs && tables.ports_unread == 0;
  report.headlines.push_back(fmt::format(
      "Compared the tables of {}, and {} of their {} SL-to-VL pairs ({:.3g}%{})",
      text::counted(tables.ports_read, "port"), text::with_commas(tables.pairs_read),
      text::with_commas(tables.pairs), 100 * fraction, is_a_sample ? "; --full reads all" : ""));
  report.summary.insert(report.summary.end(), {{"ports_checked", tables.ports_read},
                                               {"sl2vl_pairs", tables.pairs},
                                               {"sl2vl_pairs_read", tables.pairs_read},
                                               {"sl2vl_fraction_read", fraction}});
}

void add_figures(const PathCoverage& paths, Report& report) {
  report.headlines.push_back(
      fmt::format("Compared {} of the SA, which reach {} of {} and {} of {}",
                  text::counted(paths.answers, "answer"), paths.match_rules_reached,
                  text::counted(paths.match_rules, "match rule"),
                  text::with_commas(paths.hosts_reached), text::counted(paths.hosts, "host port")));
  report.summary.insert(report.summary.end(), {{"path_answers", paths.answers},
                                               {"match_rules", paths.match_rules},
                                               {"match_rules_checked", paths.match_rules_reached},
                                               {"path_ports", paths.hosts},
                                               {"path_ports_checked", paths.hosts_reached}});
}

void note_disabled(Comparison& with) {
  const bool has_tables = std::ranges::any_of(with.options.table_sets, [](const auto& tables) {
    return tables.sl_to_vl.given() || tables.high.given() || tables.low.given();
  });
  with.report
      .add(rules::qos_disabled, {with.options.qos.where},
           has_tables ? "QoS tables are configured, but QoS is off, so OpenSM programs none of them"
                      : "QoS is off, so OpenSM programs no tables")
      .severity = has_tables ? Severity::error : Severity::warning;
  with.report.not_checked.push_back(
      {"SL-to-VL and arbitration tables", "with QoS off, ports keep whatever they had"});
}

void note_file_faults(Comparison& with) {
  const opensm::Config& config = with.intent.config;
  for (const opensm::Surprise& surprise : config.surprises) {
    if (surprise.kind != opensm::Oddity::missing_file) continue;
    with.report.add(rules::qos_missing_file, {surprise.where}, surprise.message);
  }
  if (const auto& problem = config.partitions.rejection) {
    with.report
        .add(rules::qos_partitions_rejected, {problem->where},
             "OpenSM discards the whole partition file: " + problem->cause)
        .fix = problem->remedy;
  }
  for (const opensm::OptionLine& line : with.options.vendor_qos) {
    with.report.add(rules::qos_not_modelled, {with.intent.origin({with.options.file, line.line})},
                    fmt::format("{} is taken to have no effect, which is wrong if the master is "
                                "NVIDIA's OpenSM",
                                line.key));
  }
}

void note_sl_owner(Comparison& with, const opensm::SlOwner& owner) {
  const std::string what =
      owner.rewrites_tables ? "the tables and the SA's answers" : "the SA's answers";
  with.report.add(rules::qos_not_modelled, {with.intent.origin(with.options.routing_engine.where)},
                  fmt::format("the routing engine {} decides {}", owner.engine, what));
  with.report.not_checked.push_back({what, "the routing engine decides them"});
}

// The ports can hold just what the files say, and yet be unable to keep two classes apart.
void note_folded_classes(Comparison& with) {
  std::map<std::pair<std::string, std::string>, std::vector<PortRef>> meetings;
  const auto& classes = with.intent.classes;
  for (const ExpectedPort& port : with.ports) {
    if (!port.program.sl_to_vl || port.facts.kind == opensm::PortKind::switch_management) continue;
    const SlToVl& written = with.options.tables(port.facts.kind).sl_to_vl.value;
    const SlToVl& held = *port.program.sl_to_vl;
    if (held == written) continue;
    for (auto a = classes.begin(); a != classes.end(); ++a) {
      for (auto b = a + 1; b != classes.end(); ++b) {
        if (held.at(number(a->sl)) == held.at(number(b->sl)) &&
            written.at(number(a->sl)) != written.at(number(b->sl))) {
          meetings[{a->name, b->name}].push_back(port.ref);
        }
      }
    }
  }
  for (const auto& [names, ports] : meetings) {
    const bool is_excused =
        with.intent.excuses_aggregation_links && std::ranges::all_of(ports, [&](PortRef port) {
          return is_on_aggregation_link(with.snapshot.fabric, port);
        });
    // Whoever pins lanes has heard of this from lint, and chose it.
    with.report
        .add(rules::qos_folded, with.places(ports),
             fmt::format("{} and {} share one lane on {}, which have too few to part them",
                         names.first, names.second, with.extent(ports)))
        .severity = is_excused || std::ranges::any_of(classes, &NamedClass::pinned)
                        ? Severity::info
                        : Severity::warning;
  }
}

void note_programs(Comparison& with) {
  for (const NamedClass& each : with.intent.classes) {
    if (each.programs.empty()) continue;
    with.report.add(
        rules::qos_needs_environment, {},
        fmt::format("{} jobs never ask the SA, so they stay on SL0, with its class, until "
                    "they load the environment file of {}",
                    text::listed(each.programs), each.name));
  }
}

void note_master(Comparison& with) {
  const auto master = master_of(with.snapshot);
  if (!master || !with.snapshot.paths || with.snapshot.paths->empty()) return;
  const Node& node = with.snapshot.fabric.node(master->node);
  with.report.details.emplace_back(
      "master", text::Json::Object{{"node", node.name()}, {"guid", to_string(node.guid)}});
  with.report.headlines.push_back("The master subnet manager is on " + node.name());
  if (!node.is_switch()) return;
  with.report
      .add(rules::qos_switch_master, {place_of(with.snapshot.fabric, master->node)},
           fmt::format("the master is the manager built into the switch {}, so no host's "
                       "opensm.conf is in force",
                       node.name()))
      .severity = with.result.differences.empty() ? Severity::info : Severity::warning;
}

}  // namespace

Comparison::Comparison(const Intent& wanted, const Snapshot& seen, Result& found)
    : intent(wanted),
      options(wanted.config.options),
      snapshot(seen),
      result(found),
      report(found.report) {
  for (const NodeId id : snapshot.fabric.ids()) {
    for (const PortRef ref : snapshot.fabric.ports_of(id)) {
      const auto facts = opensm::facts_of(snapshot.fabric, ref);
      if (!facts) continue;
      const auto [entry, is_new] = programs_.try_emplace(*facts);
      if (is_new) entry->second = opensm::program(options, *facts);
      ports.push_back({ref, entry->first, entry->second});
    }
  }
}

Finding& Comparison::add(Difference difference, Places where, std::string message) {
  const Rule& rule = kRuleOfKind.at(number(difference.kind));
  result.differences.push_back(std::move(difference));
  return report.add(rule, std::move(where), std::move(message));
}

std::string Comparison::extent(const std::vector<PortRef>& refs) const {
  std::set<NodeId> nodes;
  for (const PortRef ref : refs) nodes.insert(ref.node);
  return fmt::format("{} of {}", text::counted(refs.size(), "port"),
                     nodes.size() == 1 ? snapshot.fabric.node(*nodes.begin()).name()
                                       : text::counted(nodes.size(), "node"));
}

Places Comparison::places(const std::vector<PortRef>& refs) const {
  Places where;
  for (const PortRef ref : refs) where.emplace_back(place_of(snapshot.fabric, ref));
  return where;
}

Result compare(const Intent& intent, const Snapshot& snapshot) {
  if (!snapshot.qos) {
    throw Error(fmt::format("the snapshot of {} holds no QoS tables", snapshot.origin.name),
                "save one that does with 'ibwarden qos check -o FILE'");
  }
  Result result{.report = report_on(snapshot)};
  Comparison with(intent, snapshot, result);
  const auto owner = opensm::sl_owner(with.options);
  note_file_faults(with);
  if (owner) note_sl_owner(with, *owner);
  if (!with.options.qos.value) {
    note_disabled(with);
  } else if (!owner || !owner->rewrites_tables) {
    compare_tables(with);
    note_folded_classes(with);
  }
  compare_settings(with);
  if (!owner) compare_paths(with);
  if (!owner) compare_broadcast_groups(with);
  note_programs(with);
  if (result.tables) add_figures(*result.tables, result.report);
  if (result.paths) add_figures(*result.paths, result.report);
  note_master(with);
  result.report.details.emplace_back(
      "classes_hurt", text::Json::Array(result.classes_hurt.begin(), result.classes_hurt.end()));
  return result;
}

bool is_drift(const Finding& finding) {
  return std::ranges::count(kRuleOfKind, finding.rule, &Rule::name) != 0;
}

}  // namespace ibwarden::qos::drift
