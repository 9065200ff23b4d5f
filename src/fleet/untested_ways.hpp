#pragma once

#include "field.hpp"

namespace ibwarden::fleet {

// Where routes adapt, flows stay on one switch if they can, so they do not show that packets cross
// between switches at all. This returns the reasons in the tables to doubt that they can.
std::vector<NotChecked> doubts_about_untested_ways(const Field& field);

}  // namespace ibwarden::fleet
