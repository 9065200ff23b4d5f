#pragma once

#include <string>
#include <string_view>

namespace ibwarden::text {

// Without the colour and cursor codes that `script`, `grep --color` or a CI log leave in a file.
std::string without_terminal_codes(std::string_view line);

}  // namespace ibwarden::text
