#pragma once

#include "proofs.hpp"

namespace ibwarden::fleet {

// The ports that broke a promise or have wrong tables, gathered by cause, and by switch where all
// its ports have one cause.
void report_faults(const Record& record, const Proofs& proofs, Report& report);

// The rule of a ruling, which its record names.
const Rule& rule_of(const verify::Ruling& ruling);

}  // namespace ibwarden::fleet
