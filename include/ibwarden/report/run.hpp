#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/os/output.hpp"
#include "ibwarden/report/provenance.hpp"

namespace ibwarden::report {

// A command that has ended. CI servers and collectors read a file and never see an exit status, so
// their formats are made from this, and not from the report alone.
struct Run {
  std::string command;  // "qos check"
  std::string name;     // tells apart several runs of one command; may be empty
  int exit_status = 0;
  std::optional<Report> report;       // absent if it did not get that far
  std::vector<std::string> problems;  // what stopped it
  std::chrono::system_clock::time_point started;
  FractionalSeconds took{};
  Provenance provenance;
};

// Has a failure or an error exactly when the exit status is not 0.
void write_junit(os::Output& out, const Run& run, bool every_place = false);

// For node_exporter's textfile collector. Every sample is labelled with the command and the name.
void write_metrics(os::Output& out, const Run& run);

}  // namespace ibwarden::report
