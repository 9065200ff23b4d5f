#pragma once

#include "policy_values.hpp"

namespace ibwarden::qos::opensm {

// The qos-setup section programs nothing, yet an error in it discards the whole policy.
void skip_setup_section(PolicyValues& in);

}  // namespace ibwarden::qos::opensm
