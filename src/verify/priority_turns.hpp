#pragma once

#include <vector>

#include "ibwarden/verify/experiment.hpp"

// What high priority means under 'high_table: false', where it is only frequent turns.
namespace ibwarden::verify {

// Sets `turns` of each high-priority class, from the tables that the policy compiles to.
void promise_priority_turns(const Experiment& experiment, std::vector<Promise>& promises);

// The most that a high-priority class may be asked to send, as a part of the link.
double most_to_ask_of(const Promise& promise);

}  // namespace ibwarden::verify
