#include "protocol.hpp"

#include <fmt/format.h>

#include "ibwarden/traffic/codec.hpp"

namespace ibwarden::verify {

std::chrono::nanoseconds short_time_at(const text::Json& request, std::string_view key) {
  return std::chrono::nanoseconds(
      traffic::number_at<std::int64_t>(request, key, 0, kLongestTime.count()));
}

Error unknown_request(const std::string& verb) {
  return {fmt::format("the request '{:.40}' is unknown or out of turn", verb), ""};
}

std::optional<Problem> version_problem(const text::Json& greeting, const std::string& version) {
  const std::string& theirs = greeting.at("version").as_string();
  if (theirs == version) {
    const text::Json* protocol = greeting.find("protocol");
    if (protocol != nullptr && protocol->as_unsigned() == kProtocol) return std::nullopt;
    return Problem{
        {},
        "has another build of ibwarden " + version + ", whose agent uses a different protocol",
        "install the same build on every host, or give its path with --agent"};
  }
  return Problem{{},
                 fmt::format("has ibwarden {:.40}, and this is version {}", theirs, version),
                 "install the same version on every host, or give its path with --agent"};
}

}  // namespace ibwarden::verify
