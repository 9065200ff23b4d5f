#pragma once

#include <string>
#include <vector>

#include "evidence.hpp"

// The steps of a verdict. An error that one of them adds means fail, and a warning inconclusive.
namespace ibwarden::verify {

// A promise that a sound phase broke. Whether the fabric is to blame is decided afterwards.
struct Miss {
  enum class Kind {
    share,        // of all senders together
    own_share,    // of one sender, while the others send too
    solo_share,   // of one sender, with the path to itself
    shared_lane,  // two classes with shares wait in one queue
    latency,      // over a bound
    isolation,    // a high-priority class waits with bulk traffic
    paced_rate    // a high-priority class did not get what it asked
  };

  Kind kind;
  Classes classes;
  Sender sender;
  const Readings* phase;
  std::string what;
  std::string cause;
  bool no_slow_host_would = false;  // a slow host cannot explain this miss
};

using Misses = std::vector<Miss>;

// The contended phases in which the port, and only the port, decided what each class got. Reports
// why the others prove nothing.
Phases sound_phases(const Evidence& evidence, Report& report);
// Whether a sender kept its queues full, and its adapter saw no losses.
bool ran_cleanly(const Record& record, const Readings& phase);

// Each adds its own warnings, and what it could not check, to the report.
void check_shares(const Evidence& evidence, Misses& misses, Report& report);
void check_separation(const Evidence& evidence, Misses& misses, Report& report);
void check_latency(const Evidence& evidence, Misses& misses, Report& report);
void check_paced_rates(const Evidence& evidence, Misses& misses);

// Turns misses into findings. Returns those for which it blames the fabric.
Misses assign_blame(const Evidence& evidence, Misses misses, Report& report);
// The ports whose tables differ from the policy, on one sender's route or on all routes. They are
// given as places, and as words to append to a likely cause.
struct Suspects {
  Places places;
  std::string words;
};
Suspects suspects_for(const Record& record, Sender sender, bool back_too);

// The headlines, tables and JSON figures.
void describe_run(const Evidence& evidence, Report& report);
void chart_run(const Evidence& evidence, const Misses& blamed, Report& report);

Report judge_sl_sweep(const Record& record, const Phase& sweep);

inline Places places_of(const Bottleneck& bottleneck) {
  return bottleneck.place ? Places{*bottleneck.place} : Places{};
}

}  // namespace ibwarden::verify
