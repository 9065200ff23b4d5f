#pragma once

#include <limits>
#include <string>
#include <vector>

#include "ibwarden/fabric/ids.hpp"
#include "ibwarden/text/json.hpp"

// The small values of a snapshot. A reader throws Error on one that cannot be.
namespace ibwarden::formats {

[[noreturn]] void reject(const text::Json& value, std::string_view wanted);

std::uint64_t at_most(const text::Json& value, std::uint64_t most);

// An integer or an id, within the range of its type.
template <typename T>
T whole_number(const text::Json& value) {
  return static_cast<T>(at_most(value, UINT64_MAX >> (64 - 8 * sizeof(T))));
}

// A member that is left out when it is 0.
template <typename T>
T number_or_zero(const text::Json& object, std::string_view key) {
  const text::Json* member = object.find(key);
  return member != nullptr ? whole_number<T>(*member) : T{};
}

// "0x..." strings, since many readers of JSON lose the low bits of a 64-bit number.
std::uint64_t hex_number(const text::Json& value);
Guid guid_or_zero(const text::Json& object, std::string_view key);

// The enumerator up to `last` that to_string() spells so.
template <typename Enum>
Enum enumerator(const text::Json& value, Enum first, Enum last) {
  for (unsigned i = number(first); i <= number(last); ++i) {
    if (to_string(static_cast<Enum>(i)) == value.as_string()) return static_cast<Enum>(i);
  }
  reject(value, fmt::format("a name such as \"{}\"", to_string(last)));
}

// Bytes as hexadecimal digits, `digits` to each.
template <typename Bytes>
std::string to_digits(const Bytes& bytes, unsigned digits) {
  std::string all;
  for (const auto byte : bytes) {
    for (unsigned i = digits; i-- > 0;) {
      all += "0123456789abcdef"[static_cast<unsigned>(byte) >> (4 * i) & 0xf];
    }
  }
  return all;
}
std::vector<std::uint8_t> from_digits(const text::Json& value, unsigned digits);

}  // namespace ibwarden::formats
