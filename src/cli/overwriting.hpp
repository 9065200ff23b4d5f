#pragma once

#include "arguments.hpp"
#include "command.hpp"

namespace ibwarden::cli {

// Throws Error if -o or --report-file would replace a file that the command reads, or if both name
// the same file.
void refuse_to_overwrite_inputs(const Command& command, const Arguments& arguments);

// A Command::renews for a command whose -o saves a snapshot.
bool renews_snapshot(const Arguments& arguments, std::string_view output, std::string_view input);

}  // namespace ibwarden::cli
