#pragma once

#include <bitset>
#include <optional>
#include <string_view>

namespace ibwarden::text {

// Linux on x86-64 can be built for up to 8,192 CPUs.
using CpuSet = std::bitset<8192>;

// A list as sysfs and /proc write it, such as "0-15,32-47".
std::optional<CpuSet> parse_cpu_list(std::string_view list);

}  // namespace ibwarden::text
