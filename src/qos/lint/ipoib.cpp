#include <algorithm>

#include "ibwarden/text/strings.hpp"
#include "lint/checks.hpp"
#include "policy/services.hpp"

// OpenSM recognises IPoIB only by a query's P_Key, which RDMA-CM's queries carry too.
namespace ibwarden::qos {
namespace {

using opensm::MatchRule;

bool is_for_ipoib(const Subject& subject, const MatchRule& rule) {
  if (!rule.service_ids.empty() || rule.pkeys.empty()) return false;
  if (!subject.policy) return rule.ulp == "ipoib";
  const FilePlace origin = subject.origin_of(rule.where);
  return std::ranges::any_of(subject.policy->classes, [&](const TrafficClass& traffic) {
    return std::ranges::any_of(traffic.matches, [&](const Match& match) {
      return match.service == "ipoib" && match.place == origin;
    });
  });
}

// The known services that no earlier rule names, and that this rule therefore takes.
std::vector<std::string> services_taken(const opensm::PolicyFile& file, const MatchRule& rule) {
  std::vector<std::string> names;
  for (const KnownService& service : kKnownServices) {
    const bool has_a_rule = std::any_of(file.rules.data(), &rule, [&](const MatchRule& earlier) {
      return opensm::contains(earlier.service_ids, kRdmaCmServiceIds + service.port);
    });
    if (!has_a_rule && std::ranges::count(names, service.name) == 0)
      names.emplace_back(service.name);
  }
  return names;
}

void find_partitions_left_out(const Subject& subject, const opensm::PolicyFile& file,
                              const MatchRule& first, Report& report) {
  Places where = {subject.origin_of(first.where)};
  std::vector<std::string> keys;
  for (const opensm::Partition& partition : subject.config.partitions.all) {
    const bool has_a_rule = std::ranges::any_of(file.rules, [&](const MatchRule& rule) {
      return rule.service_ids.empty() && opensm::contains(rule.pkeys, partition.pkey);
    });
    if (!partition.ipoib || has_a_rule) continue;
    keys.push_back(fmt::format("{:#x}", partition.pkey));
    where.emplace_back(partition.where);
  }
  if (subject.emitted && !subject.emitted->files.partitions) {
    report.not_checked.push_back(
        {"whether IPoIB also runs in partitions that 'ipoib' does not match",
         "no partitions.conf was found through --base"});
  }
  if (keys.empty()) return;
  report
      .add(rules::qos_ipoib_match, std::move(where),
           fmt::format("IPoIB also runs in the {} {}, which no rule matches",
                       keys.size() == 1 ? "partition" : "partitions", text::listed(keys)))
      .fix = fmt::format("match it too, as in {{service: ipoib, pkey: {}}}", keys.front());
}

}  // namespace

void lint_ipoib_rules(const Subject& subject, const opensm::PolicyFile& file, Report& report) {
  constexpr std::size_t kMostRulesNamed = 16;
  std::vector<const MatchRule*> for_ipoib;
  for (const MatchRule& rule : file.rules) {
    if (for_ipoib.size() < kMostRulesNamed && is_for_ipoib(subject, rule))
      for_ipoib.push_back(&rule);
  }
  if (for_ipoib.empty()) return;
  const std::size_t findings = report.findings.size();
  find_partitions_left_out(subject, file, *for_ipoib.front(), report);
  for (const MatchRule* rule : for_ipoib) {
    const std::vector<std::string> services = services_taken(file, *rule);
    if (services.empty() || rule->level.sl == file.default_level.sl) continue;
    report.add(rules::qos_ipoib_match, {subject.origin_of(rule->where)},
               fmt::format("the match for IPoIB also sends {} to SL{}, with every other RDMA-CM "
                           "service that has no rule of its own",
                           text::listed(services), rule->level.sl));
  }
  // Whoever wrote OpenSM's own rule may well know what it does.
  for (std::size_t i = findings; i < report.findings.size() && !subject.policy; ++i) {
    report.findings[i].severity = Severity::info;
  }
}

}  // namespace ibwarden::qos
