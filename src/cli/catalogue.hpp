#pragma once

#include <vector>

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::cli {

// Every part's rules, in order of name.
std::vector<Rule> all_rules();

}  // namespace ibwarden::cli
