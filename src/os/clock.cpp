#include "ibwarden/os/clock.hpp"

#include <array>
#include <ctime>

namespace ibwarden::os {

std::string timestamp(std::chrono::system_clock::time_point when) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(when);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> shown{};
  return {shown.data(), std::strftime(shown.data(), shown.size(), "%FT%TZ", &parts)};
}

}  // namespace ibwarden::os
