#pragma once

#include <fmt/format.h>

#include <functional>
#include <iterator>
#include <string>
#include <string_view>

namespace ibwarden::os {

// Buffered output. What is still buffered at destruction is dropped, so call flush().
class Output {
 public:
  using Sink = std::function<void(std::string_view)>;

  explicit Output(Sink sink) : sink_(std::move(sink)) {}

  void write(std::string_view bytes) {
    buffer_ += bytes;
    if (buffer_.size() >= kBufferSize) flush();
  }

  template <typename... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(buffer_), format, std::forward<Args>(args)...);
    if (buffer_.size() >= kBufferSize) flush();
  }

  void flush();

 private:
  static constexpr std::size_t kBufferSize = 1 << 16;

  Sink sink_;
  std::string buffer_;
};

using Writer = std::function<void(Output&)>;

// Each runs the writer and flushes. A failed write throws Error.
void write_to(int fd, const std::string& name, const Writer& writer);
void write_stdout(const Writer& writer);
std::string write_to_string(const Writer& writer);

// Whether to use colour and progress bars on this descriptor.
bool is_terminal(int fd);

}  // namespace ibwarden::os
