#pragma once

#include <cstddef>
#include <string>

#include "ibwarden/os/clock.hpp"

namespace ibwarden::cli {

// A progress bar on standard error, shown only on a terminal and only if the work takes a while. It
// is erased at destruction.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(std::size_t done, std::size_t total);

 private:
  std::string label_;
  bool on_terminal_;
  bool drawn_ = false;
  os::Clock::time_point next_draw_;
};

}  // namespace ibwarden::cli
