#pragma once

#include <cstdint>
#include <vector>

namespace ibwarden::rounds {

// Sorted numbers of ports or cables, of which one or more are at fault.
using Suspects = std::vector<std::uint32_t>;

// The fewest suspects that explain every symptom. One that is alone in a symptom is certain, and
// explains every symptom that it is in. Of the rest, symptoms that overlap give one group: what is
// common to them all, or else all their suspects. In a group of several, none can be told apart.
std::vector<Suspects> fewest_that_explain(std::vector<Suspects> symptoms);

}  // namespace ibwarden::rounds
