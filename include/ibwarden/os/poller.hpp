#pragma once

#include <chrono>
#include <cstddef>
#include <vector>

#include "ibwarden/os/descriptor.hpp"

namespace ibwarden::os {

// Waits for input on thousands of descriptors, at a cost that does not grow with their number.
class Poller {
 public:
  // These throw Error.
  Poller();
  // Until the descriptor is closed or forgotten.
  void watch(int descriptor, std::size_t tag);
  void forget(int descriptor);

  // The tags of some that have input or are closed. None if a signal comes or time is up.
  std::vector<std::size_t> wait(std::chrono::milliseconds timeout);

 private:
  Descriptor epoll_;
};

// Raises the soft limit on open files to this many, or as near as it may, and returns the limit.
std::size_t allow_open_files(std::size_t wanted);

}  // namespace ibwarden::os
