#pragma once

#include <span>

#include "support/fake_subnet.hpp"

namespace ibwarden::testing {

using Bytes = std::span<std::uint8_t>;

// Big-endian, at a byte offset.
std::uint64_t get(std::span<const std::uint8_t> bytes, std::size_t offset, std::size_t size);
void put(Bytes bytes, std::size_t offset, std::size_t size, std::uint64_t value);

inline constexpr unsigned kUnsupported = 0x0c;
inline constexpr unsigned kInvalidValue = 0x1c;

// Each fills in the attribute, and returns the MAD's status.
unsigned answer_subnet_management(const Snapshot& truth, PortRef arrival, unsigned attribute,
                                  unsigned modifier, Bytes data);
unsigned answer_performance(const Snapshot& truth, PortRef arrival, unsigned attribute,
                            FakeSubnet::CounterKind kind, Bytes data);

}  // namespace ibwarden::testing
