#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <string_view>

namespace ibwarden::qos {

// A key under `credits:` that sets one number in opensm.conf.
struct CreditKey {
  enum class Kind { lifetime, timeout, count };  // a lifetime can be off, and a timeout cannot

  std::string_view name;  // OpenSM's too
  Kind kind;
  unsigned most;
  unsigned opensm_default;
};

inline constexpr unsigned kLifetimeOff = 0x14;

inline constexpr std::array<CreditKey, 8> kCreditKeys = {{
    {"head_of_queue_lifetime", CreditKey::Kind::lifetime, 0x13, 0x12},
    {"leaf_head_of_queue_lifetime", CreditKey::Kind::lifetime, 0x13, 0x10},
    {"packet_life_time", CreditKey::Kind::lifetime, 0x13, 0x12},
    {"subnet_timeout", CreditKey::Kind::timeout, 31, 18},
    {"vl_stall_count", CreditKey::Kind::count, 7, 7},
    {"leaf_vl_stall_count", CreditKey::Kind::count, 7, 7},
    {"local_phy_errors_threshold", CreditKey::Kind::count, 15, 8},
    {"overrun_errors_threshold", CreditKey::Kind::count, 15, 8},
}};

// 4.096 us times two to the code.
constexpr std::chrono::nanoseconds time_of_code(unsigned code) {
  return std::chrono::nanoseconds(std::int64_t{4096} << code);
}

// Whether a key speaks of initial credits or water marks, which guides describe and nothing reads.
bool names_per_lane_credits(std::string_view key);

}  // namespace ibwarden::qos
