#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ibwarden/verify/rig.hpp"

namespace ibwarden::verify {

// Throws Error if the policy promises nothing that traffic could test.
std::vector<Promise> promises_of(const Experiment& experiment);

// The phases' timing depends on no measurement, so the plan can be printed before the run.
std::vector<Phase> phases_of(const std::vector<Promise>& promises, std::size_t senders,
                             std::optional<std::chrono::nanoseconds> window, double timescale = 1);

// The time from the phase's first request to its last.
std::chrono::nanoseconds length_of(const Phase& phase);

// Whether `one` runs before `other`. The order is the same for any number of senders; more senders
// only add phases.
bool comes_before(const Phase& one, const Phase& other);

// The spec for the receiver's end of a flow.
traffic::FlowSpec far_end_of(traffic::FlowSpec spec);

enum class Clocking : std::uint8_t { real, model };

// Decides each phase of one experiment, and records the results. The caller runs the phases.
class Conductor {
 public:
  // The record must already have its promises and parties. Throws Error if no experiment is
  // possible with them.
  Conductor(Experiment experiment, Record record, Clocking clocking);
  Conductor(Conductor&&) noexcept;
  ~Conductor();

  // Null once there is no more to do.
  const Phase* next() const;
  std::size_t phase_count() const;
  Traffic flows() const;
  // Records the phase that next() gave, once its contributions are filled in. Throws Error if the
  // pilot moved nothing at all.
  void take(Phase phase);
  void interrupt(std::string why);

  const Record& record() const;
  Record finish() &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// A record with the experiment's policy and the current time, and no parties yet.
Record new_record(const Experiment& experiment, std::vector<Promise> promises);

}  // namespace ibwarden::verify
