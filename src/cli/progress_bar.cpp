#include "progress_bar.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "ibwarden/os/output.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::cli {

using namespace std::chrono_literals;

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)),
      on_terminal_(os::is_terminal(STDERR_FILENO)),
      next_draw_(os::Clock::now() + 500ms) {}

ProgressBar::~ProgressBar() {
  if (drawn_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::show(std::size_t done, std::size_t total) {
  constexpr std::size_t kCells = 24;
  if (!on_terminal_ || total == 0 || os::Clock::now() < next_draw_) return;
  next_draw_ = os::Clock::now() + 100ms;
  drawn_ = true;
  const std::string line = fmt::format("\r{} [{:{}}] {} of {}\033[K", label_,
                                       std::string(kCells * std::min(done, total) / total, '#'),
                                       kCells, text::with_commas(done), text::with_commas(total));
  std::fputs(line.c_str(), stderr);
}

}  // namespace ibwarden::cli
