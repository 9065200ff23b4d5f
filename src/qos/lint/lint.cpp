#include "ibwarden/qos/lint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/qos/failover.hpp"
#include "ibwarden/qos/opensm/running.hpp"
#include "ibwarden/qos/opensm/unmodelled.hpp"
#include "ibwarden/text/strings.hpp"
#include "lint/checks.hpp"

namespace ibwarden::qos {

namespace {

// OpenSM needs neither file at its usual path. But if opensm.conf is a copy from another machine,
// the files may exist there.
void note_files_not_read(const Subject& subject, Report& report) {
  if (subject.emitted) {
    for (const opensm::Surprise& missing : subject.emitted->missing_files) {
      report.not_checked.push_back({"a file that the base opensm.conf names", missing.message});
    }
    return;
  }
  const opensm::Config& config = subject.config;
  const auto note = [&](const char* what, const std::string& path, const char* option) {
    report.not_checked.push_back(
        {what,
         fmt::format(
             "there is no {} on this machine; if the manager has that file, give a copy with {}",
             path, option)});
  };
  const std::string& rules_path = config.options.qos_policy_file.value;
  if (config.options.qos.value && !config.policy && !rules_path.empty()) {
    note("the match rules", rules_path, "--policy-file");
  }
  if (!config.partitions.from_a_file && !config.partitions.rejection) {
    note("the partitions", config.options.partition_config_file.value, "--partitions-file");
  }
}

}  // namespace

Subject subject_of(Policy policy, Emitted emitted) {
  require_members(emitted.members, false);
  Subject subject{opensm::parse_config(emitted.files), emitted.target};
  opensm::fill_in_omitted_keys(subject.config, emitted.target.snapshot);
  subject.policy = std::move(policy);
  subject.emitted = std::move(emitted);
  return subject;
}

Subject subject_of(opensm::Config config, const FabricFacts& stated, const Snapshot* snapshot) {
  opensm::fill_in_omitted_keys(config, snapshot);
  Target target = describe_target(stated, snapshot, config.options);
  return {std::move(config), std::move(target)};
}

Report report_on_subject(const Subject& subject) {
  const Target& target = subject.target;
  const std::string& file = subject.policy ? subject.policy->file : subject.config.options.file;
  Report report;
  if (target.snapshot != nullptr) {
    Report scan = report_on(*target.snapshot);
    report.findings = std::move(scan.findings);
    report.complete = scan.complete;
  }
  report.headlines = {fmt::format("{}: for ports with {}", file, to_string(target))};
  report.summary = {{"file", file},
                    {"qos", subject.config.options.qos.value},
                    {"data_vls", target.data_vls},
                    {"arbitration_entries", target.arbitration_entries},
                    {"mtu", target.mtu}};
  report.not_checked = target.assumptions;
  note_files_not_read(subject, report);
  std::size_t unmapped = 0;
  for (const PortProfile& profile : target.profiles) {
    if (profile.carries_data() && !service_of(subject.config.options, profile.facts, target.mtu))
      unmapped += profile.ports.size();
  }
  if (unmapped != 0) {
    report.not_checked.push_back(
        {text::counted(unmapped, "port"),
         "OpenSM gives them no SL-to-VL table, so the classes are not kept apart there"});
  }
  for (const opensm::UnmodelledKey& key : opensm::unmodelled_keys(subject.config.options)) {
    report.not_checked.push_back(
        {fmt::format("{} at {}", key.key, to_string(subject.origin_of(key.where))),
         std::string(key.effect)});
  }
  return report;
}

Report lint(const Subject& subject) {
  Report report = report_on_subject(subject);
  lint_files(subject, report);
  const auto owner = opensm::sl_owner(subject.config.options);
  if (owner && owner->rewrites_tables) {
    report.not_checked.push_back({"the tables", to_string(*owner)});
  } else if (subject.config.options.qos.value || configures_qos(subject.config)) {
    lint_lanes(subject, report);
    lint_arbitration(subject, report);
  }
  lint_rules(subject, report);
  lint_partitions(subject, report);
  lint_credits(subject, report);
  lint_enhanced_qos(subject, report);
  if (subject.policy && subject.emitted) {
    describe_failover(*subject.policy, *subject.emitted, report);
  }
  return report;
}

bool configures_qos(const opensm::Config& config) {
  return config.policy || std::ranges::any_of(config.options.table_sets, [](const auto& set) {
           return set.sl_to_vl.given() || set.high.given() || set.low.given() ||
                  set.high_limit.given();
         });
}

Places traced_places(const Subject& subject, const std::vector<FilePlace>& places) {
  std::set<std::tuple<std::string, std::size_t, std::size_t>> lines;
  FilePlace whole = subject.origin_of({subject.config.options.file});
  for (const FilePlace& place : places) {
    const FilePlace origin = subject.origin_of(place);
    if (origin.line != 0) lines.emplace(origin.file, origin.line, origin.column);
    if (!origin.file.empty()) whole = origin;
  }
  Places traced;
  for (const auto& [file, line, column] : lines) traced.emplace_back(FilePlace{file, line, column});
  return traced.empty() ? Places{whole} : traced;
}

void PortFindings::add(const PortProfile& profile, Cause cause) {
  // No policy can give such a link more lanes or entries, and only collectives cross it.
  const bool is_of_size =
      cause.rule == &rules::qos_folded || cause.rule == &rules::qos_share_missed;
  if (profile.is_aggregation_link && is_of_size) {
    cause.severity = Severity::info;
    cause.fix =
        "nothing needs to be done: these are the links to aggregation nodes, which cannot have "
        "more lanes or table entries";
  }
  Gathered& one = gathered_[{cause.rule, cause.severity, cause.message, cause.condition}];
  if (one.profiles.empty()) {
    one.cause = std::move(cause);
  } else {
    one.cause.where.insert(one.cause.where.end(), cause.where.begin(), cause.where.end());
  }
  if (one.profiles.empty() || one.profiles.back() != &profile) one.profiles.push_back(&profile);
}

// Single ports are listed only where their type does not already say which they are.
std::string PortFindings::which_ports(const Gathered& gathered, Places& places) const {
  std::set<opensm::PortKind> kinds;
  for (const PortProfile* profile : gathered.profiles) kinds.insert(profile->facts.kind);
  bool whole_kinds = true;
  bool all_data_ports = true;
  for (const PortProfile& profile : subject_.target.profiles) {
    if (std::ranges::count(gathered.profiles, &profile) != 0) continue;
    whole_kinds = whole_kinds && !kinds.contains(profile.facts.kind);
    all_data_ports = all_data_ports && !profile.carries_data();
  }
  if (all_data_ports) return "ports";
  if (whole_kinds) {
    std::vector<std::string> names;
    names.reserve(kinds.size());
    for (const opensm::PortKind kind : kinds) names.push_back(opensm::to_string(kind));
    return text::listed(names);
  }
  std::set<PortRef> ports;
  for (const PortProfile* profile : gathered.profiles) {
    ports.insert(profile->ports.begin(), profile->ports.end());
  }
  for (const PortRef port : ports)
    places.emplace_back(place_of(subject_.target.snapshot->fabric, port));
  return text::counted(ports.size(), "port");
}

void PortFindings::report_to(Report& report) const {
  for (const auto& [key, one] : gathered_) {
    const Cause& cause = one.cause;
    Places places = traced_places(subject_, cause.where);
    std::string ports = which_ports(one, places);
    if (!cause.condition.empty()) ports += " " + cause.condition;
    std::string message =
        ports == "ports" ? cause.message : fmt::format("on {}, {}", ports, cause.message);
    if (!subject_.config.options.qos.value) message.insert(0, "once QoS is on: ");
    Finding& finding = report.add(*cause.rule, std::move(places), std::move(message));
    finding.severity = cause.severity;
    if (!cause.fix.empty()) finding.fix = cause.fix;
  }
}

}  // namespace ibwarden::qos
