#pragma once

#include <fmt/format.h>

#include <compare>
#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>

namespace ibwarden {

enum class Guid : std::uint64_t {};
enum class Lid : std::uint16_t {};
enum class PortNumber : std::uint8_t {};
enum class ServiceLevel : std::uint8_t {};
enum class VirtualLane : std::uint8_t {};
// A node's position in its Fabric. GUIDs cannot serve, because a faulty fabric repeats them.
enum class NodeId : std::uint32_t {};

inline constexpr unsigned kServiceLevels = 16;
inline constexpr unsigned kHighestPortNumber = 254;
inline constexpr unsigned kHighestUnicastLid = 0xbfff;
// A switch's own port, which holds its LID and capabilities.
inline constexpr PortNumber kManagementPort{0};
// Carries only subnet management; a data SL mapped to it is dropped.
inline constexpr VirtualLane kManagementLane{15};

// The number inside an id, never as a character type.
template <typename Id>
  requires std::is_enum_v<Id>
constexpr auto number(Id id) {
  return static_cast<std::common_type_t<unsigned, std::underlying_type_t<Id>>>(id);
}

struct PortRef {
  NodeId node{};
  PortNumber port{};

  auto operator<=>(const PortRef&) const = default;
};

// "0x0002c90200000005".
inline std::string to_string(Guid guid) { return fmt::format("0x{:016x}", number(guid)); }
inline std::string to_string(Lid lid) { return std::to_string(number(lid)); }
inline std::string to_string(PortNumber port) { return std::to_string(number(port)); }
inline std::string to_string(ServiceLevel sl) { return fmt::format("SL{}", number(sl)); }
inline std::string to_string(VirtualLane vl) { return fmt::format("VL{}", number(vl)); }

// Specialise as true to let fmt format a type through its to_string().
template <typename T>
inline constexpr bool kFormatsAsString =
    std::same_as<T, Guid> || std::same_as<T, Lid> || std::same_as<T, PortNumber> ||
    std::same_as<T, ServiceLevel> || std::same_as<T, VirtualLane>;

}  // namespace ibwarden

template <typename T>
struct fmt::formatter<T, char, std::enable_if_t<ibwarden::kFormatsAsString<T>>>
    : fmt::formatter<fmt::string_view> {
  template <typename Context>
  auto format(const T& value, Context& context) const {
    return fmt::formatter<fmt::string_view>::format(to_string(value), context);
  }
};
