#pragma once

#include "ibwarden/fabric/report.hpp"

namespace ibwarden::report {

// The commands that a drill or a rollout ran, without their keys.
Table commands_table(const std::vector<CommandRun>& commands);

}  // namespace ibwarden::report
