#pragma once

#include <poll.h>

#include <vector>

#include "ibwarden/os/clock.hpp"
#include "verbs.hpp"

namespace ibwarden::traffic {

// What a loop does when its endpoints had nothing for it: spin, or sleep until a completion.
class Idler {
 public:
  explicit Idler(const std::vector<Endpoint::Verbs*>& ends);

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
  bool shares_cpu_ = usable_cpus() == 1;
};

}  // namespace ibwarden::traffic
