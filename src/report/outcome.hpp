#pragma once

#include <string>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/report/metrics.hpp"

namespace ibwarden::report {

// "2 errors, 1 warning", or nothing.
std::string tally_of(const Report& report);

// "Pass", "Incomplete", "2 errors, 1 warning". Never good news unless the exit status is 0.
std::string outcome_in_words(const Report& report);

// The two halves of write_findings(), for a command whose status is not its report's.
void write_exit_status(Exposition& metrics, int status);
void write_finding_gauges(Exposition& metrics, const Report& report);

// What is fixed, still bad and new, if the report was made against a baseline.
void write_change_gauges(Exposition& metrics, const Report& report);

// " [new]" or " [still bad]", to follow the message of a finding that was held against a baseline.
std::string change_mark(const Finding& finding);

}  // namespace ibwarden::report
