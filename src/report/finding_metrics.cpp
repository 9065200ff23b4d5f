#include <algorithm>
#include <map>
#include <set>

#include "ibwarden/report/metrics.hpp"
#include "outcome.hpp"
#include "spots.hpp"

namespace ibwarden::report {
namespace {

struct RuleTally {
  std::size_t findings = 0;
  std::size_t places = 0;
  // The places, and the hosts at each place. This is a map, because two findings of a rule may
  // share a place.
  std::map<Labels, std::set<std::string>> named;
};

Labels labels_of(const Spot& spot) {
  if (spot.file != nullptr) {
    return {{"file", spot.file->file}, {"line", std::to_string(spot.file->line)}};
  }
  Labels labels = {{"node", spot.near_end->node}, {"guid", to_string(spot.near_end->guid)}};
  if (spot.near_end->port) labels.add("port", to_string(*spot.near_end->port));
  if (spot.far_end == nullptr) return labels;
  labels.add("peer", spot.far_end->node);
  if (spot.far_end->port) labels.add("peer_port", to_string(*spot.far_end->port));
  return labels;
}

std::map<Labels, RuleTally> tally_by_rule(const Report& report) {
  std::map<Labels, RuleTally> tallies;
  for (const Finding& finding : report.findings) {
    RuleTally& tally = tallies[{{"rule", finding.rule}, {"severity", to_string(finding.severity)}}];
    ++tally.findings;
    for (const Spot& spot : spots_of(finding.where)) {
      ++tally.places;
      if (tally.named.size() == kMostPlacesInMetrics) continue;
      std::set<std::string>& hosts = tally.named[labels_of(spot)];
      for (const PortPlace* end : {spot.near_end, spot.far_end}) {
        if (end != nullptr && !end->host.empty()) hosts.insert(end->host);
      }
    }
  }
  return tallies;
}

void write_outcome_metrics(Exposition& metrics, const Report& report) {
  metrics.gauge(
      "ibwarden_report_complete",
      "1 if everything that the command asked for was read, and 0 if the result is incomplete.",
      report.complete);
  metrics.gauge("ibwarden_report_not_checked",
                "The number of checks that were skipped for lack of data.",
                report.not_checked.size());
  metrics.family("ibwarden_report_verdict", MetricType::gauge, "1 for the verdict that was given.");
  for (const Verdict verdict : {Verdict::pass, Verdict::fail, Verdict::inconclusive}) {
    if (report.verdict)
      metrics.sample({{"verdict", to_string(verdict)}}, verdict == verdict_shown(report));
  }
  metrics.family("ibwarden_report_findings", MetricType::gauge, "Findings, by severity.");
  for (const Severity severity : {Severity::error, Severity::warning, Severity::info}) {
    metrics.sample({{"severity", to_string(severity)}},
                   std::ranges::count(report.findings, severity, &Finding::severity));
  }
}

}  // namespace

void write_exit_status(Exposition& metrics, int status) {
  metrics.gauge(
      "ibwarden_report_exit_status",
      "0 is clean or pass, 1 findings or fail, 2 bad input, 3 incomplete or inconclusive.", status);
}

void write_findings(Exposition& metrics, const Report& report) {
  write_exit_status(metrics, report.exit_status());
  write_finding_gauges(metrics, report);
}

void write_finding_gauges(Exposition& metrics, const Report& report) {
  write_outcome_metrics(metrics, report);
  const auto tallies = tally_by_rule(report);
  metrics.family("ibwarden_findings", MetricType::gauge, "Findings, by rule.");
  for (const auto& [rule, tally] : tallies) metrics.sample(rule, tally.findings);
  metrics.family("ibwarden_finding_places", MetricType::gauge,
                 "Cables, ports, nodes and lines of files that a rule's findings name.");
  for (const auto& [rule, tally] : tallies) metrics.sample(rule, tally.places);
  metrics.family("ibwarden_finding_info", MetricType::gauge,
                 fmt::format("1 for each of a rule's first {} places.", kMostPlacesInMetrics));
  for (const auto& [rule, tally] : tallies) {
    for (const auto& [place, hosts] : tally.named) metrics.sample(rule, place, 1);
  }
  metrics.family("ibwarden_finding_host_info", MetricType::gauge,
                 "1 for each host at a place in ibwarden_finding_info, with the same labels and "
                 "the host's name.");
  for (const auto& [rule, tally] : tallies) {
    for (const auto& [place, hosts] : tally.named) {
      for (const std::string& host : hosts)
        metrics.sample(rule, Labels(place).add("host", host), 1);
    }
  }
}

}  // namespace ibwarden::report
