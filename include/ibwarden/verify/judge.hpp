#pragma once

#include "ibwarden/fabric/report.hpp"
#include "ibwarden/verify/record.hpp"

namespace ibwarden::verify {

// Fail needs one sound phase that breaks a promise. Pass needs every phase to be there, to be
// sound, and to keep every promise. All else is inconclusive. A sweep of SLs gets no verdict.
Report judge(const Record& record);

// What the traffic alone shows, for a test of many ports.
struct Ruling {
  Verdict verdict = Verdict::inconclusive;
  std::string rule;  // with `message`, the finding that decided a verdict other than pass
  std::string message;
  bool loses_a_class = false;  // any port on the route, in either direction, may be the cause
  bool carried_every_class = false;
  // Each sender's rate in bits a second, or 0 if the phase is missing or a host disturbed it.
  std::vector<double> solo_rates;
  std::vector<double> joint_rates;  // while all senders were sending

  bool operator==(const Ruling&) const = default;
};

// Adds what the run could not check to `not_checked`, without duplicates.
Ruling rule_on(const Record& record, std::vector<NotChecked>& not_checked);

// What one of a phase's senders put on its link, with headers.
double bits_per_second_of(const Party& sender, const Phase& phase, std::size_t index);

// States in the report's text and JSON whether the run was simulated.
void describe_model(const std::optional<Model>& simulated, Report& report);

}  // namespace ibwarden::verify
