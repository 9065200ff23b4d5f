#include "ibwarden/qos/drift.hpp"

#include <algorithm>

#include "comparison.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/qos/drift_rules.hpp"
#include "ibwarden/qos/opensm/running.hpp"
#include "ibwarden/qos/opensm/unmodelled.hpp"
#include "ibwarden/qos/rules.hpp"
#include "ibwarden/tenants/rules.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::qos::drift {
namespace {

constexpr std::array kRuleOfKind = {rules::qos_sl2vl_drift, rules::qos_vlarb_drift,
                                    rules::qos_port_setting_drift, rules::qos_path_drift,
                                    rules::partition_drift};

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
    with.report.add(rules::qos_missing_file, {surprise.where}, surprise.message).fix =
        surprise.remedy;
  }
  if (const auto& problem = config.partitions.rejection) {
    with.report
        .add(rules::qos_partitions_rejected, {problem->where},
             "OpenSM discards the whole partition file: " + problem->cause)
        .fix = problem->remedy;
  }
  if (!config.enhanced_qos || !with.options.qos.value) return;
  for (const Problem& fault : config.enhanced_qos->faults) {
    with.report.add(rules::qos_enhanced_file, {fault.where}, fault.cause).fix = fault.remedy;
  }
}

void note_unmodelled_keys(Comparison& with) {
  for (const opensm::UnmodelledKey& key : opensm::unmodelled_keys(with.options)) {
    if (key.key == "ar_sl_mask" && !with.snapshot.adaptive.empty()) continue;
    const FilePlace where = with.intent.origin(key.where);
    with.report.not_checked.push_back(
        {fmt::format("{} at {}", key.key, to_string(where)), std::string(key.effect)});
    if (!key.changes_tables) continue;
    with.report.add(
        rules::qos_not_modelled, {where},
        fmt::format("this check assumes that {} has no effect; if the master is NVIDIA's OpenSM, "
                    "the key does have an effect, and the tables may differ",
                    key.key));
  }
}

// Comparing the tables cannot find this, because a master with QoS off leaves the old tables in the
// ports.
void find_master_without_qos(Comparison& with) {
  const std::optional<Manager> master = sole_master(with.snapshot);
  if (!master || master->runs_qos != false) return;
  with.report
      .add(rules::qos_disabled, {place_of(with.snapshot.fabric, master->port)},
           "the master runs with QoS off, so a port that comes up gets no tables")
      .fix = "check that the master runs on these files, and restart it";
}

void note_omitted_keys(Comparison& with) {
  const opensm::Options& options = with.options;
  const auto& limit = options.max_op_vls;
  if (limit.basis == opensm::Basis::fabric && limit.value != opensm::kAllLanesCode) {
    with.report.not_checked.push_back(
        {"whether the number of lanes is the one you want",
         fmt::format(
             "max_op_vls is not set, so the ports were compared with the {} that most of them run",
             text::counted(opensm::data_vls_of_code(limit.value), "data lane"))});
  }
  if (options.qos.basis == opensm::Basis::fabric && options.qos.value && !options.is_nvidias) {
    Finding& finding =
        with.report.add(rules::qos_disabled, {options.qos.where},
                        "the master runs with QoS on, but the file does not say so; with this "
                        "file, QoS is on only in NVIDIA's OpenSM, or if OpenSM is started with -Q");
    finding.severity = Severity::info;
  }
}

void note_sl_owner(Comparison& with, const opensm::SlOwner& owner) {
  const std::string what =
      owner.rewrites_tables ? "the tables and the SA's answers" : "the SA's answers";
  const FilePlace where = with.intent.origin(with.options.routing_engine.where);
  with.report.add(rules::qos_not_modelled, {where},
                  fmt::format("{}, so {} were not compared", to_string(owner), what));
  with.report.not_checked.push_back({what, "the routing engine decides them"});
  if (owner.way == opensm::SlOwner::Way::torus && !with.options.qos.value) {
    with.report
        .add(rules::qos_routing_engine, {where}, "torus-2QoS routes nothing while QoS is off")
        .fix = "write 'qos TRUE', and restart OpenSM";
  }
}

void note_programs(Comparison& with) {
  for (const NamedClass& each : with.intent.classes) {
    if (each.programs.empty()) continue;
    with.report.add(rules::qos_needs_environment, {},
                    fmt::format("{} jobs never ask the SA, so they run in the class that has SL0 "
                                "until they load the environment file of the class {}",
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

Result compare(const Intent& written, const Snapshot& snapshot) {
  if (!snapshot.qos) {
    throw Error(fmt::format("the snapshot of {} holds no QoS tables", snapshot.origin.name),
                "save a snapshot that has them with 'ibwarden qos check -o FILE'");
  }
  Intent intent = written;
  opensm::fill_in_omitted_keys(intent.config, &snapshot);
  if (intent.config.options.qos.value != written.config.options.qos.value) {
    intent.classes = intent_of(intent.config).classes;
  }
  Result result{.report = report_on(snapshot)};
  Comparison with(intent, snapshot, result);
  const auto owner = opensm::sl_owner(with.options);
  note_file_faults(with);
  note_omitted_keys(with);
  note_unmodelled_keys(with);
  if (with.options.qos.value) find_master_without_qos(with);
  if (owner) note_sl_owner(with, *owner);
  if (!with.options.qos.value) {
    note_disabled(with);
  } else if (!owner || !owner->rewrites_tables) {
    compare_tables(with);
    find_shared_lanes(with);
    find_cut_tables(with);
  }
  compare_settings(with);
  compare_partitions(with);
  if (!owner) compare_paths(with);
  if (!owner) compare_broadcast_groups(with);
  note_programs(with);
  if (result.tables) add_figures(*result.tables, result.report);
  if (result.paths) add_figures(*result.paths, result.report);
  compare_adaptive_routing(with);
  note_master(with);
  result.report.details.emplace_back(
      "classes_hurt", text::Json::Array(result.classes_hurt.begin(), result.classes_hurt.end()));
  return result;
}

bool is_drift(const Finding& finding) {
  return std::ranges::count(kRuleOfKind, finding.rule, &Rule::name) != 0 ||
         finding.rule == rules::qos_adaptive_drift.name;
}

}  // namespace ibwarden::qos::drift
