#pragma once

#include <string>
#include <string_view>

namespace ibwarden::report {

// When a report was made, and by what. A member that is empty is left out.
struct Provenance {
  std::string generated_at;  // UTC, as in "2026-01-31T12:00:00Z"
  std::string version;
  std::string command;  // as a shell would take it, with no key in it
};

// "ibwarden 0.1.0 at 2026-01-31T12:00:00Z, with: ibwarden audit". Empty without a version.
std::string to_string(const Provenance& provenance);

// What stands in a command for the value of a key.
inline constexpr std::string_view kHiddenKey = "KEY";

// A shell command without the numbers that it gives as keys: those after "-y", or after a word such
// as "--m_key", "--smkey" or "sm_key". P_Keys are no secret, and stay.
std::string without_keys(std::string_view command);

}  // namespace ibwarden::report
