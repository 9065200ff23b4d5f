#include "ibwarden/text/strings.hpp"

#include <fmt/format.h>
#include <utf8.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace ibwarden::text {
namespace {

char ascii_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

// Two neighbouring letters that changed places count as one mistake.
std::size_t edit_distance(std::string_view typed, std::string_view known) {
  const std::string a = lower(typed);
  const std::string b = lower(known);
  std::vector<std::size_t> before(b.size() + 1);
  std::vector<std::size_t> above = before;
  std::vector<std::size_t> row = before;
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before = std::exchange(above, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({replace, above[j] + 1, row[j - 1] + 1});
      const bool is_swap = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (is_swap) row[j] = std::min(row[j], before[j - 2] + 1);
    }
  }
  return row.back();
}

bool moves_the_cursor(std::string_view character) {
  if (character.size() == 1) return character[0] < ' ' || character[0] == 0x7f;
  const auto within = [&](std::string_view first, std::string_view last) {
    return character >= first && character <= last;
  };
  // C1 controls; line separators and direction overrides; direction isolates.
  return within("\xc2\x80", "\xc2\x9f") || within("\xe2\x80\xa8", "\xe2\x80\xae") ||
         within("\xe2\x81\xa6", "\xe2\x81\xa9");
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string without_digits(std::string text) {
  std::erase_if(text, [](char byte) { return byte >= '0' && byte <= '9'; });
  return text;
}

std::string lower(std::string_view text) {
  std::string lowered(text);
  std::ranges::transform(lowered, lowered.begin(), ascii_lower);
  return lowered;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, ascii_lower, ascii_lower);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    pieces.push_back(text.substr(0, end));
  }
  return pieces;
}

std::string join(const std::vector<std::string>& items, std::string_view separator) {
  std::string all;
  for (const std::string& item : items) all.append(&item == items.data() ? "" : separator) += item;
  return all;
}

std::string listed(const std::vector<std::string>& items, std::string_view last) {
  if (items.size() < 2) return join(items, "");
  return fmt::format("{} {} {}", join({items.begin(), items.end() - 1}, ", "), last, items.back());
}

std::string counted(std::uint64_t count, std::string_view noun) {
  const bool hisses = noun.ends_with("ch") || noun.ends_with('s');
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : hisses ? "es" : "s");
}

std::string with_commas(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string ranges(std::vector<unsigned> numbers) {
  std::ranges::sort(numbers);
  std::vector<std::string> runs;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] <= numbers[last] + 1) ++last;
    runs.push_back(numbers[first] == numbers[last]
                       ? std::to_string(numbers[first])
                       : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return join(runs, ", ");
}

std::string wrapped(std::string_view text, std::size_t indent) {
  constexpr std::size_t kColumns = 100;
  std::vector<std::string> lines;
  for (std::string_view rest : split(text, '\n')) {
    while (indent + rest.size() > kColumns) {
      const std::size_t blank = std::min(rest.rfind(' ', kColumns - indent), rest.size());
      const std::size_t end = blank == rest.size() ? rest.find(' ') : blank;
      if (end == std::string_view::npos) break;
      lines.push_back(std::string(indent, ' ').append(rest.substr(0, end)));
      rest.remove_prefix(end + 1);
    }
    lines.push_back(std::string(rest.empty() ? 0 : indent, ' ').append(rest));
  }
  return join(lines, "\n");
}

std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& known) {
  constexpr std::size_t kLongestWord = 100;
  if (word.size() > kLongestWord) return std::nullopt;
  std::optional<std::string> best;
  std::size_t to_beat = std::max<std::size_t>(2, word.size() / 2) + 1;
  for (const std::string& candidate : known) {
    const std::size_t distance = edit_distance(word, candidate);
    if (distance >= to_beat) continue;
    to_beat = distance;
    best = candidate;
  }
  return best;
}

std::size_t utf8_length(std::string_view text) {
  if (!text.empty() && (text[0] & 0x80) == 0) return 1;
  const std::string_view longest = text.substr(0, 4);
  const auto* end = longest.begin();
  if (utf8::find_invalid(end, longest.end()) != end) utf8::unchecked::next(end);
  return end - longest.begin();
}

bool is_utf8(std::string_view text) { return utf8::is_valid(text.begin(), text.end()); }

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    const std::string_view character = text.substr(0, std::max<std::size_t>(length, 1));
    if (length != 0 && !moves_the_cursor(character)) {
      shown += character;
    } else {
      for (const char byte : character) shown += fmt::format("\\x{:02x}", byte & 0xff);
    }
    text.remove_prefix(character.size());
  }
  return shown;
}

std::string shell_quoted(std::string_view word) {
  const auto plain = [](char c) {
    return (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z') || (c >= '+' && c <= ':') || c == '_' ||
           c == '@';
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

}  // namespace ibwarden::text
