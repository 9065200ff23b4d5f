#pragma once

#include <vector>

#include "ibwarden/verify/experiment.hpp"

// The phases of an experiment, and the traffic in each.
namespace ibwarden::verify {

std::vector<Promise> promises_of(const Experiment& experiment);

// Their timing depends only on the classes, so that the plan can be told beforehand.
std::vector<Phase> phases_of(const std::vector<Promise>& promises,
                             std::optional<std::chrono::nanoseconds> window);

// From the first request to the last.
std::chrono::nanoseconds length_of(const Phase& phase);

struct PlannedFlow {
  std::size_t promise = 0;
  traffic::FlowSpec spec;
  double messages_per_second = 0;  // 0 is unpaced
  bool is_probe = false;
};

// The rate that sizes, depths and paces should suit: the link's, unless the pilot found the path to
// be far slower than that, as behind a shaper that nobody mentioned.
double working_rate(double link_rate, double pilot_rate);

// What each sender runs in a phase, on a link of this many bits a second.
std::vector<PlannedFlow> flows_of(const Experiment& experiment, const Phase& phase, double rate);

inline constexpr unsigned kAggressorFactor = 4;  // in QPs; its queues are also twice as deep

}  // namespace ibwarden::verify
