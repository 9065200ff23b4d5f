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
// The same, for a command that also has print_sheet() for --format csv.
Options report_options_with_csv();
// For a command that declares its own --format.
Option report_file_option();

// Runs a command. JUnit and metrics are written here, when it has ended, so that they always agree
// with its exit status, even if that is due to an error. Logs the errors, and returns the status.
int run_and_report(const Command& command, Arguments arguments);

// For a report that is made now, by a command that writes it itself.
report::Provenance provenance_of(const Arguments& arguments);

// Prints the report as those options ask, and returns its exit status. Give the snapshot that it is
// about, if there is one, so that the page has a map. That also shows what only an `earlier` has.
int print_report(const Arguments& arguments, const Report& report,
                 const Snapshot* snapshot = nullptr, const Snapshot* earlier = nullptr);

// Puts CSV where the report would go.
void print_sheet(const Arguments& arguments, const os::Writer& writer);

// Throws Error if --output cannot be written, which should show before a fabric is loaded.
void try_output(const Arguments& arguments);
// Throws Error if one of these options is given.
void refuse_beside_reexamine(const Arguments& arguments, std::initializer_list<const char*> keys);

// For a command that would have to copy its snapshot to give it.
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
