#include "ibwarden/text/terminal.hpp"

#include <algorithm>

namespace ibwarden::text {
namespace {

// The length of the ECMA-48 control sequence or character-set choice at the start, or 0.
std::size_t terminal_code_length(std::string_view rest) {
  if (rest.starts_with("\033(B")) return 3;  // how `tput sgr0` begins
  if (!rest.starts_with("\033[")) return 0;
  const std::size_t last = rest.find_first_not_of("0123456789;:?", 2);
  return last < rest.size() && rest[last] >= '@' && rest[last] <= '~' ? last + 1 : 0;
}

}  // namespace

std::string without_terminal_codes(std::string_view line) {
  std::string plain;
  while (!line.empty()) {
    const std::size_t code = terminal_code_length(line);
    const std::size_t length = code != 0 ? code : std::min(line.find('\033', 1), line.size());
    if (code == 0) plain += line.substr(0, length);
    line.remove_prefix(length);
  }
  return plain;
}

}  // namespace ibwarden::text
