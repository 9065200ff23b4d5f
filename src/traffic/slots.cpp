#include "ibwarden/traffic/slots.hpp"

#include <array>
#include <string_view>

namespace ibwarden::traffic {

std::string slot_that_carries(double bytes_per_second) {
  // What each slot carries before PCIe's own headers, which take up to a quarter.
  constexpr std::array<std::pair<double, std::string_view>, 5> kSlots = {
      {{3.94e9, "PCIe 3.0 x4"},
       {7.88e9, "PCIe 3.0 x8"},
       {15.75e9, "PCIe 4.0 x8 or 3.0 x16"},
       {31.5e9, "PCIe 5.0 x8 or 4.0 x16"},
       {63e9, "PCIe 5.0 x16"}}};
  for (const auto& [raw, name] : kSlots) {
    if (bytes_per_second >= 0.75 * raw && bytes_per_second <= 1.1 * raw) {
      return std::string(name);
    }
  }
  return "";
}

}  // namespace ibwarden::traffic
