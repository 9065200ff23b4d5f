#include "outcome.hpp"

#include <algorithm>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::report {

std::string tally_of(const Report& report) {
  std::vector<std::string> counts;
  for (const Severity severity : {Severity::error, Severity::warning}) {
    const auto count = std::ranges::count(report.findings, severity, &Finding::severity);
    if (count != 0) counts.push_back(text::counted(count, to_string(severity)));
  }
  return text::join(counts, ", ");
}

std::string change_mark(const Finding& finding) {
  if (!finding.is_new) return "";
  return *finding.is_new ? " [new]" : " [still bad]";
}

std::optional<Verdict> verdict_shown(const Report& report) {
  if (report.verdict == Verdict::pass && !report.complete) return Verdict::inconclusive;
  return report.verdict;
}

bool failed_after_passing(const Run& run) {
  return run.exit_status != 0 && run.report && run.report->exit_status() == 0;
}

Run with_incomplete_report(Run run) {
  if (run.report) run.report->complete = false;
  return run;
}

std::string outcome_in_words(const Report& report) {
  const std::string tally = tally_of(report);
  const auto with_tally = [&](const std::string& words) {
    return tally.empty() ? words : words + ": " + tally;
  };
  if (report.verdict == Verdict::fail) {
    return with_tally(report.complete ? "Fail" : "Fail, and incomplete");
  }
  if (report.verdict == Verdict::inconclusive) return with_tally("Inconclusive");
  if (!report.complete) return with_tally("Incomplete");
  if (report.verdict) return with_tally("Pass");
  return tally.empty() ? "No warnings or errors" : tally;
}

}  // namespace ibwarden::report
