#pragma once

#include <string>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/report/metrics.hpp"
#include "ibwarden/report/run.hpp"

namespace ibwarden::report {

// "2 errors, 1 warning", or nothing.
std::string tally_of(const Report& report);

// The verdict that every format shows. A pass that rests on incomplete data is inconclusive, as its
// exit status of 3 says.
std::optional<Verdict> verdict_shown(const Report& report);
// Whether the report passes, although the command then failed, such as in saving a file.
bool failed_after_passing(const Run& run);
// The same run with its report marked incomplete, so that no part of the output shows a pass.
Run with_incomplete_report(Run run);
// "Pass", "Incomplete", "2 errors, 1 warning". It reads as a pass only if the exit status is 0.
std::string outcome_in_words(const Report& report);

// The two halves of write_findings(), for a command whose exit status may differ from its report's.
void write_exit_status(Exposition& metrics, int status);
void write_finding_gauges(Exposition& metrics, const Report& report);

// What is fixed, still bad and new, if the report was made against a baseline.
void write_change_gauges(Exposition& metrics, const Report& report);

// " [new]" or " [still bad]", to follow the message of a finding that was held against a baseline.
std::string change_mark(const Finding& finding);

}  // namespace ibwarden::report
