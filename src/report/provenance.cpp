#include "ibwarden/report/provenance.hpp"

#include <algorithm>
#include <array>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::report {
namespace {

// Whether a number that follows this text is a key.
bool introduces_key(std::string_view before) {
  constexpr std::array kEndings = {" -y",    "m_key",  "m-key", "mkey",   "sa_key",
                                   "sa-key", "cc_key", "cckey", "vs_key", "vskey"};
  constexpr std::size_t kLongestEnding = 6;
  before = before.substr(0, before.find_last_not_of(" \t='\"\\") + 1);
  const std::string tail =
      text::lower(before.substr(before.size() - std::min(before.size(), kLongestEnding)));
  return std::ranges::any_of(kEndings, [&](const char* ending) { return tail.ends_with(ending); });
}

}  // namespace

std::string to_string(const Provenance& provenance) {
  if (provenance.version.empty()) return "";
  std::string words = "ibwarden " + provenance.version;
  if (!provenance.generated_at.empty()) words += " at " + provenance.generated_at;
  if (!provenance.command.empty()) words += ", with: " + provenance.command;
  return words;
}

std::string without_keys(std::string_view command) {
  std::string shown;
  while (!command.empty()) {
    const std::size_t start = std::min(command.find_first_of("0123456789"), command.size());
    shown += command.substr(0, start);
    command.remove_prefix(start);
    const std::string_view number =
        command.substr(0, command.find_first_not_of("0123456789abcdefxABCDEFX"));
    shown += !number.empty() && introduces_key(shown) ? kHiddenKey : number;
    command.remove_prefix(number.size());
  }
  return shown;
}

}  // namespace ibwarden::report
