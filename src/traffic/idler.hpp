#pragma once

#include <poll.h>

#include <vector>

#include "ibwarden/os/clock.hpp"
#include "verbs.hpp"

namespace ibwarden::traffic {

// What a loop does when its endpoints had nothing for it: spin, or sleep until a completion.
class Idler {
 public:
  // Each event costs three system calls, so a caller that waits for a reply asks only for that
  // event.
  explicit Idler(const std::vector<Endpoint::Verbs*>& ends, bool awaits_replies = false);

  // Returns at once, or at the latest at `until`. The caller must then poll every queue again.
  void rest(os::Clock::time_point until);

  // Whether rest() takes long enough that reading the clock beside it costs nothing.
  bool is_slow() const { return !queues_.empty() || shares_cpu_; }

 private:
  struct Queue {
    ibv_cq* completions;
    bool armed = false;
  };

  bool arm();
  void take_events(ibv_comp_channel* channel);

  std::vector<Queue> queues_;
  std::vector<ibv_comp_channel*> channels_;
  std::vector<pollfd> descriptors_;
  bool awaits_replies_;
  bool shares_cpu_;  // with a software device, whose work it would delay
};

}  // namespace ibwarden::traffic
