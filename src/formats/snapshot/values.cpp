#include "values.hpp"

#include "ibwarden/text/units.hpp"

namespace ibwarden::formats {

void reject(const text::Json& value, std::string_view wanted) {
  throw Error(fmt::format("expected {}, but found {:.40}", wanted, to_string(value)), "");
}

std::uint64_t at_most(const text::Json& value, std::uint64_t most) {
  if (value.as_unsigned() > most) reject(value, fmt::format("at most {}", most));
  return value.as_unsigned();
}

std::uint64_t hex_number(const text::Json& value) {
  const auto parsed = text::parse_hex(value.as_string());
  if (!parsed) reject(value, "a hexadecimal number");
  return *parsed;
}

Guid guid_or_zero(const text::Json& object, std::string_view key) {
  const text::Json* member = object.find(key);
  return member != nullptr ? Guid{hex_number(*member)} : Guid{};
}

std::vector<std::uint8_t> from_digits(const text::Json& value, unsigned digits) {
  const std::string_view all = value.as_string();
  std::vector<std::uint8_t> bytes;
  for (std::size_t at = 0; at < all.size(); at += digits) {
    const auto byte = text::parse_hex(all.substr(at, digits));
    if (!byte || at + digits > all.size()) reject(value, "hexadecimal digits");
    bytes.push_back(static_cast<std::uint8_t>(*byte));
  }
  return bytes;
}

}  // namespace ibwarden::formats
