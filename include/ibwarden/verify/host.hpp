#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ibwarden::verify {

// HOST[:DEVICE[:PORT]], with an IPv6 address in brackets.
struct Host {
  std::string name;
  std::string device;  // empty for the first that is active
  std::optional<unsigned> port;

  bool operator==(const Host&) const = default;
};

// Throws Error.
Host parse_host(std::string_view text);
std::string to_string(const Host& host);

}  // namespace ibwarden::verify
