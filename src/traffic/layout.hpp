#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "ibwarden/traffic/endpoint.hpp"

namespace ibwarden::traffic {

// UD puts a routing header, or room for one, before each message that it delivers.
inline constexpr std::uint32_t kRoutingHeader = 40;

// Where messages lie in an endpoint's memory, which is the same at both ends: an outgoing half and
// an incoming half. Unchecked messages of a queue pair all share one slot, which stays in cache.
class Layout {
 public:
  explicit Layout(const FlowSpec& spec);

  std::uint32_t slots() const { return slots_; }
  std::uint64_t bytes() const { return 2 * half_; }
  std::uint64_t outgoing(std::uint32_t queue_pair, std::uint32_t slot = 0) const {
    return (std::uint64_t{queue_pair} * slots_ + slot) * stride_;
  }
  std::uint64_t incoming(std::uint32_t queue_pair, std::uint32_t slot = 0) const {
    return half_ + outgoing(queue_pair, slot);
  }

 private:
  std::uint32_t slots_;
  std::uint64_t stride_;
  std::uint64_t half_;
};

// Bytes that depend on the seed and on their position, so that stale or shifted data shows.
void fill_pattern(std::span<std::byte> bytes, std::uint32_t seed);
// Throws Fault at the first byte that differs.
void check_pattern(std::span<const std::byte> bytes, std::uint32_t seed);

}  // namespace ibwarden::traffic
