#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ibwarden::qos::opensm {

enum class KeyKind : std::uint8_t { unknown, reread, startup, vendor };

KeyKind kind_of_key(std::string_view key);
std::optional<std::string> nearest_key(std::string_view key);

}  // namespace ibwarden::qos::opensm
