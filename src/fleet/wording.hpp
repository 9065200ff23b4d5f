#pragma once

#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "ibwarden/os/error.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::fleet {

// By Tables, in reports and in records.
inline constexpr std::array<std::string_view, 3> kTableWords = {"unread", "right", "wrong"};

// "a, b and c", or "a, b, c and 14 more".
inline std::string some_of(std::vector<std::string> names, std::string_view last = "and") {
  constexpr std::size_t kShown = 3;
  if (const std::size_t count = names.size(); count > kShown + 1) {
    names.resize(kShown);
    names.push_back(text::with_commas(count - kShown) + " more");
  }
  return text::listed(names, last);
}

inline std::string whole_percent(double part) { return fmt::format("{:.0f}%", 100 * part); }

inline std::string about_seconds(double seconds) {
  return text::format_span(std::chrono::seconds(std::lround(std::ceil(seconds))));
}

}  // namespace ibwarden::fleet
