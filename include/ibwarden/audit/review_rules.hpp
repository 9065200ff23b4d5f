#pragma once

#include <array>

#include "ibwarden/fabric/report.hpp"

// The rules of an audit of some hosts, and of one against a baseline.
namespace ibwarden::rules {

inline constexpr Rule job_missing_host = {
    "job.missing-host", Severity::error,
    "A host or adapter of the list has no link to the fabric. It is off, its cables are out, or "
    "its driver did not load. Or the name is mistyped, or the host has not put its name into its "
    "adapters' descriptions.",
    "check the name with 'ibwarden discover --list hosts'; then run ibstat on the host"};

inline constexpr Rule job_overloaded = {
    "job.overloaded", Severity::warning,
    "If these hosts all send at once, each evenly to all of its peers, their routes put more "
    "traffic on a link than it can carry. This is calculated from rates and routes, and not "
    "measured. The usual causes are a job that is spread over oversubscribed switches, a slow or "
    "missing uplink, and routes to several of its hosts that share one link. Adaptive routing "
    "helps with the last of these causes.",
    "repair any slow or missing uplinks first; otherwise place the job under fewer switches, or on "
    "other hosts"};

inline constexpr Rule baseline_unconfirmed = {
    "baseline.unconfirmed", Severity::info,
    "A fault of the baseline is no longer reported, but nothing shows that it was repaired. Its "
    "cable or node is gone or could not be read, or today's reading lacks the kind of data that "
    "showed the fault.",
    "bring the link back, or read the missing data, and audit against the same baseline again"};

inline constexpr std::array kReviewRules = {job_missing_host, job_overloaded, baseline_unconfirmed};

}  // namespace ibwarden::rules
