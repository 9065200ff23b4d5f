#include "programs.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "ibwarden/os/clock.hpp"
#include "ibwarden/os/error.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::lab {
namespace {

std::size_t size_of(const std::string& path) {
  std::error_code missing;
  const auto size = std::filesystem::file_size(path, missing);
  return missing ? 0 : size;
}

}  // namespace

std::string program(const std::string& name, const std::string& package) {
  if (const auto path = os::find_program(name)) return *path;
  throw Error(name + " is not installed", "install the package " + package);
}

os::Descriptor open_in_lab(const std::string& path, int flags) {
  os::Descriptor file(open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (!file) throw file_error(path, "open", errno);
  return file;
}

void Log::skip() { skipped_ = size_of(path_); }

std::string Log::news() const {
  const std::size_t size = size_of(path_);
  if (size <= skipped_) return "";
  std::string text(size - skipped_, '\0');
  const os::Descriptor file = open_in_lab(path_, O_RDONLY);
  const ssize_t got = pread(file.get(), text.data(), text.size(), static_cast<off_t>(skipped_));
  if (got < 0) throw file_error(path_, "read", errno);
  text.resize(got);
  return text;
}

void await(os::Process& process, std::string_view name, const std::function<bool()>& is_ready,
           const Log& output) {
  using namespace std::chrono_literals;
  constexpr auto kLongestStart = 20min;
  const auto deadline = os::Clock::now() + kLongestStart;
  while (!is_ready()) {
    const bool stopped = process.wait_for(10ms).has_value();
    if (!stopped && os::Clock::now() < deadline) continue;
    const std::string said = output.news();
    const auto lines = text::split(text::trim(said), '\n');
    throw Error(
        fmt::format(
            "{} {}, after saying: {}", name, stopped ? "stopped" : "did not come up",
            text::join({lines.end() - std::min<long>(3, std::ssize(lines)), lines.end()}, " / ")),
        "check the files that it was given");
  }
}

}  // namespace ibwarden::lab
