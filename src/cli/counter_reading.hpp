#pragma once

#include <optional>

#include "arguments.hpp"
#include "command.hpp"
#include "ibwarden/audit/audit.hpp"
#include "ibwarden/sweep/sweep.hpp"

// What an audit reads of counters and cables, and what it compares them with.
namespace ibwarden::cli {

// --sample, --baseline, --threshold, --cables, and link_health_options().
Options counter_options();
// --link-health and --register-rate.
Options link_health_options();
// Nothing without --link-health.
std::optional<sweep::HealthRequest> health_request(const Arguments& arguments);

audit::Thresholds thresholds_from(const Arguments& arguments);

// Reads --baseline, or takes the first reading of --sample and waits.
std::optional<Snapshot> take_baseline(const Arguments& arguments);

// Adds the optional attributes that are worth their time. `options` must outlive the request.
void request_details(const Arguments& arguments, const audit::Options& options,
                     sweep::SweepRequest& request);

}  // namespace ibwarden::cli
