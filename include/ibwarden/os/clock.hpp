#pragma once

#include <chrono>
#include <string>

namespace ibwarden::os {

using Clock = std::chrono::steady_clock;

// The time of day in UTC, as "2026-01-31T12:00:00Z".
std::string timestamp(
    std::chrono::system_clock::time_point when = std::chrono::system_clock::now());

}  // namespace ibwarden::os
