#pragma once

#include "survey.hpp"

namespace ibwarden::sweep {

// Reads the settings behind an addressed port: a whole switch, or one port of another node.
// Calls `done` afterwards, whether or not all of it was answered.
void read_settings(Survey& survey, PortRef port, std::function<void()> done);

}  // namespace ibwarden::sweep
