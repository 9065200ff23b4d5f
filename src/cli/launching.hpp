#pragma once

#include <string>

#include "arguments.hpp"
#include "command.hpp"
#include "ibwarden/os/launcher.hpp"

namespace ibwarden::cli {

// --launcher, --launcher-option and --agent.
Options launcher_options();

os::Launcher launcher_from(const Arguments& arguments);
// ibwarden's path on the other hosts.
std::string agent_program(const Arguments& arguments);

}  // namespace ibwarden::cli
