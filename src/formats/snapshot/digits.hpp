#pragma once

#include <string>

#include "ibwarden/text/fields.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::formats {

// Stores a list of small numbers as one string, with `width` hexadecimal digits for each number.
struct Digits {
  std::size_t width;

  template <typename Numbers>
  text::Json write(const Numbers& numbers) const {
    std::string all;
    for (const auto each : numbers) {
      for (std::size_t i = width; i-- > 0;) {
        all += "0123456789abcdef"[static_cast<unsigned>(each) >> (4 * i) & 0xf];
      }
    }
    return all;
  }

  // An array must be filled exactly.
  template <typename Numbers>
  void read(const text::Json& json, Numbers& numbers) const {
    const std::string_view all = json.as_string();
    if constexpr (requires { numbers.resize(0); }) numbers.resize((all.size() + width - 1) / width);
    if (all.size() != numbers.size() * width) {
      reject(json, fmt::format("{} hexadecimal digits", numbers.size() * width));
    }
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const auto value = text::parse_hex(all.substr(i * width, width));
      if (!value) reject(json, "hexadecimal digits");
      numbers[i] = static_cast<typename Numbers::value_type>(*value);
    }
  }
};

}  // namespace ibwarden::formats
