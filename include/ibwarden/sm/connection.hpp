#pragma once

#include <functional>
#include <string>

#include "ibwarden/sweep/sweep.hpp"

namespace ibwarden::sm {

using Instant = os::Clock::time_point;
using Duration = os::Clock::duration;

// The way to a live subnet. All waiting is by the transport's clock, so that tests take no time.
struct Connection {
  mad::Transport& transport;
  sweep::SweepRequest request;  // its pacing and keys
  std::function<void(Snapshot&)> name_nodes = [](Snapshot&) {};
  std::function<void(const std::string&)> log = [](const std::string&) {};

  Instant now() const { return transport.now(); }
  // These throw os::Interrupted.
  void rest_until(Instant end) const;
  Snapshot find_managers() const;
};

}  // namespace ibwarden::sm
