#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace ibwarden::formats {

// Reads a line from left to right. Blanks before an item never matter, since terminals and mail
// change them. A step that fails consumes only blanks.
class Cursor {
 public:
  explicit Cursor(std::string_view line) : rest_(line) {}

  std::string_view rest() const { return rest_; }
  bool at_blank() const { return blank_length() != 0; }
  bool at_end() { return skip_blanks().empty(); }

  bool take(std::string_view words) {
    if (!skip_blanks().starts_with(words)) return false;
    rest_.remove_prefix(words.size());
    return true;
  }

  std::optional<std::uint64_t> hex(std::uint64_t most = UINT64_MAX) {
    take("0x");
    return digits(16, most);
  }
  std::optional<std::uint64_t> decimal(std::uint64_t most) { return digits(10, most); }

  // Up to the next blank.
  std::string_view word() {
    const std::string_view start = skip_blanks();
    while (!rest_.empty() && !at_blank()) rest_.remove_prefix(1);
    return start.substr(0, start.size() - rest_.size());
  }

  // Returns the text before the first, or the last, `end`. Consumes `end` too.
  std::optional<std::string_view> until(std::string_view end) { return cut(rest_.find(end), end); }
  std::optional<std::string_view> until_last(std::string_view end) {
    return cut(rest_.rfind(end), end);
  }

  std::string_view skip_blanks() {
    while (const std::size_t length = blank_length()) rest_.remove_prefix(length);
    return rest_;
  }

 private:
  std::size_t blank_length() const {
    if (rest_.empty()) return 0;
    if (rest_[0] == ' ' || rest_[0] == '\t') return 1;
    return rest_[0] == '\xc2' && rest_.starts_with("\u00a0") ? 2 : 0;
  }

  std::optional<std::uint64_t> digits(int base, std::uint64_t most) {
    skip_blanks();
    std::uint64_t value = 0;
    const auto [end, error] =
        std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, base);
    if (error != std::errc() || value > most) return std::nullopt;
    rest_.remove_prefix(end - rest_.data());
    return value;
  }

  std::optional<std::string_view> cut(std::size_t at, std::string_view end) {
    if (at == std::string_view::npos) return std::nullopt;
    const std::string_view before = rest_.substr(0, at);
    rest_.remove_prefix(at + end.size());
    return before;
  }

  std::string_view rest_;
};

}  // namespace ibwarden::formats
