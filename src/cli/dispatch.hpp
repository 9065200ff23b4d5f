#pragma once

#include <string>
#include <vector>

namespace ibwarden::cli {

// Runs the command that the words name, prints any error, and returns the exit status.
int dispatch(std::vector<std::string> words);

}  // namespace ibwarden::cli
