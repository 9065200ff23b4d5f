#pragma once

#include <string>
#include <vector>

#include "command.hpp"
#include "ibwarden/os/output.hpp"

namespace ibwarden::cli {

// "ibwarden qos emit POLICY --output DIR [OPTION...]".
std::string usage_of(const Command& command);
// "-o, --output DIR".
std::string spelling_of(const Option& option);
// The option's help, with its choices and default.
std::string explanation_of(const Option& option);

void write_help(os::Output& out, const Command& command);
// The jobs, with only those commands that can be run and whose names start with `prefix`.
std::vector<Job> jobs_under(std::string_view prefix);
// The commands of one group, or all of them if `group` is empty.
void write_overview(os::Output& out, std::string_view group);

}  // namespace ibwarden::cli
