#pragma once

#include "stage.hpp"

namespace ibwarden::fleet {

// Measures again, with good partners, each port that was on a slow way and is not known to be fast.
// The `wanted` ports are also measured if they have not been.
void find_what_is_slow(Stage& stage, const Ports& wanted);

// Tests again each port that has not passed, if another port may be the cause. Returns false if it
// ran no test.
bool contend_again(Stage& stage);

}  // namespace ibwarden::fleet
