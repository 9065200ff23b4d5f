#include <fmt/format.h>

#include <algorithm>

#include "ibwarden/qos/opensm/paths.hpp"
#include "ibwarden/text/strings.hpp"
#include "lint/checks.hpp"

namespace ibwarden::qos {
namespace {

void find_empty_groups(const Subject& subject, const opensm::PolicyFile& file,
                       const opensm::PathModel& model, Report& report) {
  std::vector<bool> used(file.groups.size());
  for (const opensm::MatchRule& rule : file.rules) {
    for (const std::size_t group : rule.sources) used.at(group) = true;
    for (const std::size_t group : rule.destinations) used.at(group) = true;
  }
  const bool knows_partitions = !subject.emitted || subject.emitted->files.partitions;
  for (std::size_t i = 0; i < file.groups.size(); ++i) {
    const opensm::PortGroup& group = file.groups[i];
    const bool needs_partitions = !group.partitions.empty() || !group.pkeys.empty();
    if (!used[i] || group.manager || (needs_partitions && !knows_partitions) ||
        !model.members().is_empty(i)) {
      continue;
    }
    report
        .add(rules::qos_unreachable_rule, {subject.origin_of(group.where)},
             "no port of this fabric is in this port group, so it matches nothing")
        .fix = "list port GUIDs, as ibstat shows them, and not node GUIDs";
  }
}

void report_rejection(const Subject& subject, const Problem& problem, Report& report) {
  Finding& finding = report.add(rules::qos_policy_rejected, {subject.origin_of(problem.where)},
                                "OpenSM discards the whole policy file: " + problem.cause);
  if (!problem.remedy.empty()) finding.fix = problem.remedy;
}

void lint_policy_file(const Subject& subject, const opensm::PolicyFile& file, Report& report) {
  if (file.rejection) return report_rejection(subject, *file.rejection, report);
  find_shadowed_rules(subject, file, report);
  lint_ipoib_rules(subject, file, report);
  if (subject.target.snapshot == nullptr || !subject.config.options.qos.value) {
    if (!file.groups.empty()) {
      report.not_checked.push_back(
          {"the members of port groups", "this needs a snapshot with --from, and QoS must be on"});
    }
    return;
  }
  const opensm::PathModel model(subject.config, subject.target.snapshot->fabric, std::nullopt);
  if (model.rejection()) return report_rejection(subject, *model.rejection(), report);
  find_empty_groups(subject, file, model, report);
}

void explain_partition_sls(const Subject& subject, Report& report) {
  const opensm::PolicyFile* file = subject.config.policy_in_force();
  for (const opensm::Partition& partition : subject.config.partitions.all) {
    if (partition.written_sl == ServiceLevel{0}) continue;
    const opensm::Level* level = file != nullptr ? &file->default_level : nullptr;
    for (std::size_t i = file != nullptr ? file->rules.size() : 0; i-- > 0;) {
      if (opensm::contains(file->rules[i].pkeys, partition.pkey)) level = &file->rules[i].level;
    }
    const std::string start =
        fmt::format("partition '{}' asks for {}", partition.name, partition.written_sl);
    if (level != nullptr && level->effective_sl() != partition.written_sl) {
      report
          .add(rules::qos_partition_sl, {partition.where, subject.origin_of(level->where)},
               fmt::format("{}, but the policy overrides that with SL{} for all but multicast",
                           start, level->sl))
          .severity = Severity::warning;
    } else if (!subject.config.options.qos.value) {
      report.add(rules::qos_disabled, {partition.where}, start + ", but gets SL0 while QoS is off")
          .severity = Severity::warning;
    } else {
      report
          .add(rules::qos_partition_sl, {partition.where},
               start + ", which NCCL, UCX and verbs programs will not use: they never ask the SA")
          .fix = fmt::format("set NCCL_IB_SL={0} and UCX_IB_SL={0} for jobs in this partition",
                             number(partition.written_sl));
    }
  }
}

void explain_classes(const Subject& subject, Report& report) {
  const Policy& policy = *subject.policy;
  bool names_partitions = false;
  for (const TrafficClass& traffic : policy.classes) {
    for (const Match& match : traffic.matches) {
      names_partitions |= std::ranges::any_of(
          match.pkeys, [](IdRange keys) { return keys.first != kDefaultPartition; });
    }
    if (traffic.programs.empty()) continue;
    report.add(
        rules::qos_needs_environment, {traffic.place},
        fmt::format(
            "{} never asks the SA, so jobs stay on SL0, in the {} class, until they load {}.env",
            text::listed(traffic.programs, "or"),
            policy.class_on({}) == nullptr || policy.class_on({})->is_default
                ? "default"
                : "'" + policy.class_on({})->name + "'",
            traffic.slug()));
  }
  for (const PortGroupSpec& group : policy.port_groups) {
    names_partitions |= !group.pkeys.empty() || !group.partitions.empty();
  }
  if (names_partitions && !subject.emitted->files.partitions) {
    report.not_checked.push_back(
        {"whether the partitions exist", "no partitions.conf was found through --base"});
  }
  if (policy.default_assumed && policy.default_class().sl != ServiceLevel{0}) {
    report.add(rules::qos_implied, {policy.default_class().place},
               fmt::format("no class is the default, so '{}' takes unclassified traffic",
                           policy.default_class().name));
  }
  if (policy.written_shares < 1 - kShareTolerance) {
    report.add(
        rules::qos_implied, {policy.classes.front().place},
        fmt::format("the shares add up to {}, so they were scaled up in proportion to make 100%",
                    as_percent({policy.written_shares, policy.written_shares})));
  }
}

}  // namespace

void lint_rules(const Subject& subject, Report& report) {
  if (subject.config.policy) lint_policy_file(subject, *subject.config.policy, report);
  // A policy's own partitions have their environment files.
  if (!subject.policy || subject.policy->partitions.empty()) explain_partition_sls(subject, report);
  if (subject.policy) explain_classes(subject, report);
}

}  // namespace ibwarden::qos
