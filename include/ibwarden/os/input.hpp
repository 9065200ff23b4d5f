#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "ibwarden/os/error.hpp"

namespace ibwarden::os {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;

// A text file as people save it, streamed as UTF-8 with "\n" line ends. A file's gzip, byte-order
// marks, UTF-16 with its mark, CRLF and lone CR are undone. Other bytes pass as they are, so the
// text may hold invalid UTF-8. Past `limit` bytes of text, reading throws Error.
class TextInput {
 public:
  // The path "-" is standard input.
  static TextInput open(const std::string& path, std::size_t limit);
  static TextInput from_string(std::string name, std::string bytes);

  TextInput(TextInput&&) noexcept;
  ~TextInput();

  const std::string& name() const;

  // The unread text: at least `wanted` bytes of it, unless the file ends first.
  // Views last until the next call of peek() or next_line().
  std::string_view peek(std::size_t wanted);
  void consume(std::size_t bytes);

  // The next line without its end. Throws Error on one longer than kLongestLine.
  std::optional<std::string_view> next_line();
  static constexpr std::size_t kLongestLine = 64 * kKiB;

  // The line that next_line() last returned.
  FilePlace place() const;
  std::size_t line_number() const;

 private:
  struct State;
  explicit TextInput(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

// A whole file, decoded as TextInput does.
std::string read_text(const std::string& path, std::size_t limit);

// A whole file, byte for byte: for files whose reader is another program, such as OpenSM's.
std::string read_bytes(const std::string& path, std::size_t limit);

}  // namespace ibwarden::os
