#pragma once

#include <string_view>

#include "arguments.hpp"
#include "command.hpp"
#include "ibwarden/fabric/report.hpp"

namespace ibwarden::cli {

// --format and --all.
Options report_options();

// Prints the report as those options ask, and returns its exit status. Give the snapshot that it is
// about, if there is one, so that the page has a map.
int print_report(const Arguments& arguments, const Report& report,
                 const Snapshot* snapshot = nullptr);

// One escaped line on standard error.
void log(std::string_view line);

}  // namespace ibwarden::cli
