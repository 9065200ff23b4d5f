#pragma once

#include <cstdint>
#include <vector>

namespace ibwarden::rounds {

// Sorted numbers of ports or cables, of which one or more are at fault.
using Suspects = std::vector<std::uint32_t>;

enum class Overlap : std::uint8_t { common, all };

// The fewest suspects that explain every symptom. One that is alone in a symptom is certain, and
// explains every symptom that it is in. The remaining symptoms that overlap give one group. It
// holds all their suspects or, if the caller asks, only the suspects that they have in common,
// where there are any. In a group of several, none can be told apart.
std::vector<Suspects> fewest_that_explain(std::vector<Suspects> symptoms,
                                          Overlap overlap = Overlap::common);

}  // namespace ibwarden::rounds
