#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "lint/checks.hpp"

namespace ibwarden::qos {
namespace {

// The lowest limit of one SL, and the rules that limit it.
struct LimitedSl {
  std::uint64_t megabits = UINT64_MAX;
  std::vector<FilePlace> where;
};

std::map<ServiceLevel, LimitedSl> limited_sls(const opensm::EnhancedQos& file) {
  std::map<ServiceLevel, LimitedSl> limited;
  for (const opensm::RateRule& rule : file.rules) {
    for (const opensm::RateLimit& limit : rule.limits) {
      if (limit.megabits == 0) continue;
      LimitedSl& one = limited[limit.sl];
      one.megabits = std::min(one.megabits, limit.megabits);
      one.where.push_back(rule.where);
    }
  }
  return limited;
}

void report_rate_limits(const Subject& subject, const opensm::EnhancedQos& file, Report& report) {
  for (const auto& [sl, limited] : limited_sls(file)) {
    const double rate = 1e6 * static_cast<double>(limited.megabits);
    Finding& finding = report.add(
        rules::qos_rate_limit, traced_places(subject, limited.where),
        fmt::format("enhanced QoS limits {} to as little as {}", sl, text::format_bit_rate(rate)));
    const TrafficClass* traffic = subject.policy ? subject.policy->class_on(sl) : nullptr;
    if (traffic == nullptr || !traffic->share) continue;
    const double share = *traffic->share;
    if (rate >= share * subject.target.link_rate) continue;
    finding.severity = Severity::warning;
    finding.message +=
        fmt::format(", so '{}' cannot get its {} of {}", traffic->name, as_percent({share, share}),
                    text::format_bit_rate(subject.target.link_rate));
  }
}

// A GUID that the snapshot lacks may be a virtual port's, so it is no sure mistake.
void note_unknown_targets(const Subject& subject, const opensm::EnhancedQos& file, Report& report) {
  std::set<Guid> ports;
  if (const Snapshot* snapshot = subject.target.snapshot) {
    for (const Node& node : snapshot->fabric.nodes()) {
      for (const Port& port : node.ports) ports.insert(port.guid);
    }
  }
  std::vector<unsigned> lines;
  for (const opensm::RateRule& rule : file.rules) {
    const bool is_known = rule.is_default() || (rule.port && ports.contains(*rule.port));
    if (!is_known) lines.push_back(static_cast<unsigned>(rule.where.line));
  }
  if (lines.empty()) return;
  report.not_checked.push_back({fmt::format("whether the ports named in {} at line {} exist",
                                            file.rules[0].where.file, text::ranges(lines)),
                                "port groups and virtual ports cannot be looked up, and other "
                                "ports need a snapshot with --from"});
}

}  // namespace

void lint_enhanced_qos(const Subject& subject, Report& report) {
  if (!subject.config.enhanced_qos) return;
  const opensm::EnhancedQos& file = *subject.config.enhanced_qos;
  const auto add = [&](const Problem& problem, Severity severity) {
    Finding& finding = report.add(rules::qos_enhanced_file, {problem.where}, problem.cause);
    finding.severity = severity;
    finding.fix = problem.remedy;
  };
  for (const Problem& fault : file.faults) add(fault, Severity::error);
  for (const Problem& doubt : file.doubts) add(doubt, Severity::warning);
  for (const FilePlace& section : file.other_sections) {
    report.not_checked.push_back(
        {"the section at " + to_string(section), "only BW_NAMES and BW_RULES are known"});
  }
  const opensm::Options& options = subject.config.options;
  if (!options.qos.value) {
    return add({subject.origin_of(options.enhanced_qos_policy_file.where),
                "QoS is off, so no rate limit of this file is in force", "write 'qos TRUE'"},
               Severity::warning);
  }
  report_rate_limits(subject, file, report);
  note_unknown_targets(subject, file, report);
}

}  // namespace ibwarden::qos
