#pragma once

#include <string_view>

#include "arguments.hpp"
#include "command.hpp"
#include "ibwarden/fabric/report.hpp"
#include "ibwarden/os/output.hpp"
#include "ibwarden/report/provenance.hpp"

namespace ibwarden::cli {

// --format, --report-file and --all.
Options report_options();
// report_options(), for a command that also calls print_sheet() for --format csv.
Options report_options_with_csv();
// For a command that declares its own --format.
Option report_file_option();

// Runs a command. JUnit and metrics are written here, when it has ended, so that they always agree
// with its exit status, even if that is due to an error. Logs the errors, and returns the status.
int run_and_report(const Command& command, Arguments arguments);

// The current time, version and command line, for a command that writes its report itself.
report::Provenance provenance_of(const Arguments& arguments);

// Prints the report as those options ask, and returns its exit status. Give the snapshot that it is
// about, if there is one, so that the page has a map. The map also shows the nodes and cables that
// are only in `earlier`.
int print_report(const Arguments& arguments, const Report& report,
                 const Snapshot* snapshot = nullptr, const Snapshot* earlier = nullptr);

// Puts CSV where the report would go.
void print_sheet(const Arguments& arguments, const os::Writer& writer);

// Throws Error if --output cannot be written. Call it before putting any load on the fabric.
void try_output(const Arguments& arguments);
// Throws Error if one of these options is given.
void refuse_beside_reexamine(const Arguments& arguments, std::initializer_list<const char*> keys);

// Whether the report is a page. A command can then skip copying its snapshot for other formats.
bool wants_page(const Arguments& arguments);

struct Failure {
  int exit_status = 0;
  std::vector<std::string> problems;
};

// Logs the exception that is being handled, and gives the exit status for it.
Failure log_current_exception();

// One escaped line on standard error.
void log(std::string_view line);

}  // namespace ibwarden::cli
