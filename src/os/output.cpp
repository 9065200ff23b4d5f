#include "ibwarden/os/output.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <iterator>

#include "ibwarden/os/error.hpp"
#include "ibwarden/os/signals.hpp"

namespace ibwarden::os {
namespace {

void write_all(int fd, const std::string& name, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(fd, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EINTR) {
      throw_if_interrupted();
    } else {
      throw file_error(name, "write", errno);
    }
  }
}

void run_writer(const Writer& writer, Output::Sink sink) {
  Output out(std::move(sink));
  writer(out);
  out.flush();
}

}  // namespace

void Output::flush() {
  sink_(buffer_);
  buffer_.clear();
}

void write_to(int fd, const std::string& name, const Writer& writer) {
  run_writer(writer, [&](std::string_view bytes) { write_all(fd, name, bytes); });
}

void write_stdout(const Writer& writer) { write_to(STDOUT_FILENO, "standard output", writer); }

std::string write_to_string(const Writer& writer) {
  std::string all;
  run_writer(writer, [&](std::string_view bytes) { all += bytes; });
  return all;
}

bool is_terminal(int fd) {
  const char* term = std::getenv("TERM");
  return isatty(fd) != 0 && (term == nullptr || std::string_view(term) != "dumb");
}

}  // namespace ibwarden::os
