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
  std::string rule;  // of the finding that decided a verdict other than pass, as is the next
  std::string message;
  bool loses_a_class = false;  // which any port on the way, or on the way back, may have done
  bool carried_every_class = false;
  // In bits a second, and 0 where the phase is missing or a host disturbed it.
  std::vector<double> solo_rates;
  std::vector<double> joint_rates;  // by sender too

  bool operator==(const Ruling&) const = default;
};

// Adds what the run could not check to `not_checked`, unless that has it.
Ruling rule_on(const Record& record, std::vector<NotChecked>& not_checked);

// What one of a phase's senders put on its link, with headers.
double bits_per_second_of(const Party& sender, const Phase& phase, std::size_t index);

// Marks a report of a simulated run as that, for people and for programs.
void describe_model(const std::optional<Model>& simulated, Report& report);

}  // namespace ibwarden::verify
