#include "ibwarden/fabric/snapshot.hpp"

#include <array>

namespace ibwarden {

std::string to_string(ManagerState state) {
  constexpr std::array kNames = {"not-active", "discovering", "standby", "master"};
  return kNames.at(number(state));
}

}  // namespace ibwarden
