#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ibwarden::text {

std::string_view trim(std::string_view text);
std::string without_digits(std::string text);
std::string lower(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
std::vector<std::string_view> split(std::string_view text, char separator);

std::string join(const std::vector<std::string>& items, std::string_view separator);
// "a", "a and b", "a, b and c".
std::string listed(const std::vector<std::string>& items, std::string_view last = "and");
// "1 link", "2 links", "3 switches", "12,852 links".
std::string counted(std::uint64_t count, std::string_view noun);
std::string with_commas(std::uint64_t number);
// "1-4, 7".
std::string ranges(std::vector<unsigned> numbers);

// Broken at blanks to fit 100 columns, with every line indented. Line ends in the text stay.
std::string wrapped(std::string_view text, std::size_t indent);

// The known word that a mistyped one is nearest to, if any is near.
std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& known);

// The length of the valid UTF-8 sequence that `text` starts with, or 0.
std::size_t utf8_length(std::string_view text);
bool is_utf8(std::string_view text);

// Safe on a terminal, and on one line: control characters, direction overrides and invalid UTF-8
// become \xNN.
std::string printable(std::string_view text);

// One word for a POSIX shell.
std::string shell_quoted(std::string_view word);

}  // namespace ibwarden::text
