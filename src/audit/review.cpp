#include "ibwarden/audit/review.hpp"

#include "baseline/comparison.hpp"
#include "job/job.hpp"

namespace ibwarden::audit {
namespace {

// The baseline's counters are judged by their totals, since it has no baseline of its own.
Report audit_of_baseline(Options options, const Review& asked) {
  const Snapshot& baseline = *std::exchange(options.baseline, nullptr);
  options.routes = options.routes && baseline.forwarding;
  Report report = audit(baseline, options);
  if (asked.job) job::add_findings(job::Job(baseline, *asked.job), nullptr, report);
  return report;
}

}  // namespace

// The comparison comes before anything is left out, so that a fault does not count as fixed merely
// because it is waived, or because the job's routes have moved away from it.
Report review(const Snapshot& snapshot, const Options& options, const Review& asked) {
  std::optional<job::Job> job;
  if (asked.job) job.emplace(snapshot, *asked.job);
  Report report = audit(snapshot, options);
  if (job) job::add_findings(*job, options.baseline, report);
  if (asked.compare) {
    compare_findings(*options.baseline, audit_of_baseline(options, asked), snapshot, report);
  }
  apply_waivers(report, snapshot.fabric, asked.waivers);
  if (job) {
    job::describe_job(*job, report);
    job::keep_what_concerns(*job, report);
  }
  if (asked.compare) sum_up_changes(report);
  return report;
}

}  // namespace ibwarden::audit
