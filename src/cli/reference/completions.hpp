#pragma once

#include "ibwarden/os/output.hpp"

namespace ibwarden::cli {

// Each completes commands, options, their choices, rules, adapters and file names.
void write_bash_completion(os::Output& out);
void write_zsh_completion(os::Output& out);

}  // namespace ibwarden::cli
