#pragma once

#include <span>

#include "adapters.hpp"

// Jobs on real adapters. Every step is taken by all jobs together, and a job that has failed takes
// no further step.
namespace ibwarden::verify {

// Nothing if flows can be connected between the two.
std::optional<Problem> why_unconnectable(const Adapters& adapters, std::size_t one,
                                         std::size_t other);

// Makes and connects both ends of every flow. Those that are `to_victim` end at that adapter.
void connect_jobs(Adapters& adapters, std::span<Job> jobs, std::optional<std::size_t> victim = {});

// Runs the connected flows from a common start, and fills in the phases' contributions.
void measure_jobs(Adapters& adapters, std::span<Job> jobs);

}  // namespace ibwarden::verify
