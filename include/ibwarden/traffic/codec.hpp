#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

#include "ibwarden/text/fields.hpp"
#include "ibwarden/traffic/endpoint.hpp"

// What peers tell each other, as JSON. Readers trust nothing, and throw Error.
namespace ibwarden::traffic {

inline constexpr std::uint32_t kMostQueuePairs = 16'384;
inline constexpr std::uint32_t kDeepestQueue = 32'768;
inline constexpr std::uint32_t kLargestMessage = 1U << 30;

std::uint64_t bounded_number(const text::Json& json, std::string_view what, std::uint64_t least,
                             std::uint64_t most);

// A member that is a whole number in a range.
template <typename Number = std::uint32_t>
Number number_at(const text::Json& object, std::string_view key, std::uint64_t least = 0,
                 std::uint64_t most = std::numeric_limits<Number>::max()) {
  return static_cast<Number>(bounded_number(object.at(key), key, least, most));
}

// A member that is a finite number, not negative.
double amount_at(const text::Json& object, std::string_view key);

void declare(text::Fields& fields, FlowSpec& spec);
void declare(text::Fields& fields, Address& address);
void declare(text::Fields& fields, PortInfo& port);

inline text::Json to_json(const FlowSpec& spec) { return text::encode(spec); }
inline text::Json to_json(const Address& address) { return text::encode(address); }
inline text::Json to_json(const PortInfo& port) { return text::encode(port); }

inline FlowSpec flow_spec_from(const text::Json& json) { return text::decode<FlowSpec>(json); }
inline Address address_from(const text::Json& json) { return text::decode<Address>(json); }

}  // namespace ibwarden::traffic
