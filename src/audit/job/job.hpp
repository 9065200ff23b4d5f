#pragma once

#include "ibwarden/fabric/tiers.hpp"
#include "job/traffic.hpp"

// An audit of some hosts: their adapters, and the links that their routes use.
namespace ibwarden::audit::job {

// The snapshot must outlive it. Throws Error for a list that cannot be read.
struct Job {
  Job(const Snapshot& audited, const JobLists& lists)
      : snapshot(audited),
        placement(audited.fabric, lists),
        traffic(audited, placement),
        tiers(audited.fabric) {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  // The job's load on the link that leaves a switch by this port, as a multiple of the link's rate.
  // Returns nothing if the overload is too small to report.
  std::optional<double> overload_at(PortRef output) const;

  const Snapshot& snapshot;
  const Placement placement;
  const Traffic traffic;
  const Tiers tiers;
};

// Adds the findings that only a job can have: hosts that are missing, its broken routes, and the
// links that it overloads.
void add_findings(const Job& job, const Snapshot* baseline, Report& report);

// What was judged and what was assumed, and the bandwidth that is left to each host.
void describe_job(const Job& job, Report& report);

// Removes the places that do not concern the job, and notes which hosts each remaining place hurts.
// The report stays incomplete only if a gap may concern the job.
void keep_what_concerns(const Job& job, Report& report);

}  // namespace ibwarden::audit::job
