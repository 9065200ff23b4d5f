#pragma once

#include <functional>

#include "ibwarden/sweep/sweep.hpp"

namespace ibwarden::sweep {

using Instant = os::Clock::time_point;
using Duration = os::Clock::duration;

// A connection to a live subnet, for code that reads it more than once. All waiting is by the
// transport's clock, so that tests take no time.
struct Connection {
  mad::Transport& transport;
  SweepRequest request;  // its pacing and keys
  std::function<void(Snapshot&)> name_nodes = [](Snapshot&) {};

  Instant now() const { return transport.now(); }
  // These throw os::Interrupted.
  void rest_until(Instant end) const;
  Snapshot find_managers() const;
};

}  // namespace ibwarden::sweep
