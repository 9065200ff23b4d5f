#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ibwarden/verify/rig.hpp"

namespace ibwarden::verify {

// Throws Error if the policy promises nothing that traffic could test.
std::vector<Promise> promises_of(const Experiment& experiment);

// Their timing depends on no measurement, so that the plan can be told beforehand.
std::vector<Phase> phases_of(const std::vector<Promise>& promises, std::size_t senders,
                             std::optional<std::chrono::nanoseconds> window, double timescale = 1);

// From the first request to the last.
std::chrono::nanoseconds length_of(const Phase& phase);

// In the order of a run. Experiments with more senders only have more phases between the others.
bool comes_before(const Phase& one, const Phase& other);

// What the receiver's end of a flow is made from.
traffic::FlowSpec far_end_of(traffic::FlowSpec spec);

enum class Clocking : std::uint8_t { real, model };

// Leads one experiment through its phases, which others run.
class Conductor {
 public:
  // The record comes with its promises and parties. Throws Error if they can make no experiment.
  Conductor(Experiment experiment, Record record, Clocking clocking);
  Conductor(Conductor&&) noexcept;
  ~Conductor();

  // Null once there is no more to do.
  const Phase* next() const;
  std::size_t phase_count() const;
  Traffic flows() const;
  // The next phase, with its contributions. Throws Error if the pilot moved nothing at all.
  void take(Phase phase);
  void interrupt(std::string why);

  const Record& record() const;
  Record finish() &&;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// With the experiment's policy and the time, and no parties yet.
Record new_record(const Experiment& experiment, std::vector<Promise> promises);

}  // namespace ibwarden::verify
