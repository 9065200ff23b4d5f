#pragma once

#include <string>
#include <vector>

#include "arguments.hpp"
#include "command.hpp"

namespace ibwarden::cli {

// Reads the words that follow a command's name. Throws Error on bad usage.
Arguments parse_arguments(const Command& command, const std::vector<std::string>& words);

}  // namespace ibwarden::cli
