#pragma once

#include <string>
#include <vector>

#include "ibwarden/qos/opensm/policy_file.hpp"

namespace ibwarden::rollout {

// One line for each rule, in order, and then the default. None for a null file.
std::vector<std::string> rule_lines(const qos::opensm::PolicyFile* policy);

// The index of the first of those lines at which two files would answer differently, if they do.
// Names, comments and layout do not count.
std::optional<std::size_t> first_differing_rule(const qos::opensm::PolicyFile& a,
                                                const qos::opensm::PolicyFile& b);

}  // namespace ibwarden::rollout
