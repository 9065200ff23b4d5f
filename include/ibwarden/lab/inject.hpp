#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace ibwarden::lab {

enum class Fault : std::uint8_t {
  unplug,
  plug,
  power_off,
  power_on,
  reset_qos,
  errors,
  stop_manager,
  start_manager
};
inline constexpr std::array<std::string_view, 8> kFaultNames = {
    "unplug",    "plug",   "power-off",    "power-on",
    "reset-qos", "errors", "stop-manager", "start-manager"};

struct Injection {
  Fault fault{};
  std::string what;          // a port, nodes or a manager's host, in the user's words
  std::uint16_t errors = 0;  // how many to add
};

// Asks the lab that this program runs in, and returns a sentence on what was done.
// Throws Error outside a lab, or if the lab refuses.
std::string inject(const Injection& injection);

}  // namespace ibwarden::lab
