#pragma once

#include <string>
#include <string_view>

namespace ibwarden::report {

// Any bytes as the text of an HTML or XML element or quoted attribute. Bytes that HTML or XML
// cannot hold are shown as on a terminal: \xNN.
std::string markup_escaped(std::string_view text);

}  // namespace ibwarden::report
