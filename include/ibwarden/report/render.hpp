#pragma once

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/os/output.hpp"
#include "ibwarden/report/provenance.hpp"

namespace ibwarden::report {

struct TextStyle {
  bool colour = false;
  bool every_place = false;  // otherwise the findings are cut to about two screens
  std::string made_by;       // for a line above the outcome, if it is not empty
};

// Headlines, tables, evidence, the findings worst first, what was not checked, and the outcome.
void write_text(os::Output& out, const Report& report, const TextStyle& style = {});

void write_table(os::Output& out, const Table& table);

Table timeline_table(const Timeline& timeline);

// The schema ibwarden.report/1.
void write_json(os::Output& out, const Report& report, const Provenance& provenance = {});

}  // namespace ibwarden::report
