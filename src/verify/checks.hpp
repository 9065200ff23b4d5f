#pragma once

#include <vector>

#include "readings.hpp"

// The steps of a verdict. An error that one of them adds means fail, and a warning inconclusive.
namespace ibwarden::verify {

using Phases = std::vector<const Readings*>;

// The contended phases in which the port, and only the port, decided what each class got. Reports
// why the others prove nothing.
Phases sound_phases(const Record& record, const Phases& contended, Report& report);

// `alone` holds each class's phase, or null where the run did not get that far.
void check_shares(const Record& record, const Phases& alone, const Phases& sound, Report& report);
void check_latency(const Record& record, const Phases& alone, const Phases& sound, Report& report);
void check_paced_rates(const Record& record, const Phases& sound, Report& report);

// The headlines, tables and JSON figures.
void describe_run(const Record& record, const Phases& alone, const Phases& contended,
                  Report& report);

// After the checks, because it marks what they found.
void chart_run(const Record& record, const Phases& alone, const Phases& contended,
               const Phases& sound, Report& report);

Report judge_sl_sweep(const Record& record, const Phase& sweep);

inline Places places_of(const Bottleneck& bottleneck) {
  return bottleneck.place ? Places{*bottleneck.place} : Places{};
}

}  // namespace ibwarden::verify
