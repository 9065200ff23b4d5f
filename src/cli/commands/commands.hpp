#pragma once

#include "command.hpp"

// One file of this folder makes each.
namespace ibwarden::cli {

Command explain_command();

}  // namespace ibwarden::cli
