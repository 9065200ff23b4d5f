#pragma once

#include <cstdint>
#include <vector>

namespace ibwarden::rounds {

// Sorted numbers of ports or cables, of which one or more are at fault.
using Suspects = std::vector<std::uint32_t>;

enum class Overlap : std::uint8_t { common, all };

// The fewest suspects that explain every symptom. One that is alone in a symptom is certain, and
// explains every symptom that it is in. Of the rest, symptoms that overlap give one group: all
// their suspects, or if that is asked for and there is any, what is common to them all. In a group
// of several, none can be told apart.
std::vector<Suspects> fewest_that_explain(std::vector<Suspects> symptoms,
                                          Overlap overlap = Overlap::common);

}  // namespace ibwarden::rounds
