#include "idler.hpp"

#include <sched.h>

#include <algorithm>
#include <utility>

namespace ibwarden::traffic {

Idler::Idler(const std::vector<Endpoint::Verbs*>& ends) {
  for (const Endpoint::Verbs* end : ends) {
    if (!end->events) continue;
    queues_.push_back({end->sent.get()});
    if (end->received) queues_.push_back({end->received.get()});
    channels_.push_back(end->events.get());
    descriptors_.push_back({end->events->fd, POLLIN, 0});
  }
}

void Idler::rest(os::Clock::time_point until) {
  if (queues_.empty()) {
    // With one CPU, whoever we wait for may be waiting for it.
    if (shares_cpu_) sched_yield();
    return;
  }
  // A completion that came before its queue was armed raises no event, so the caller looks first.
  if (arm()) return;
  const auto wait = std::max<std::int64_t>((until - os::Clock::now()).count(), 0);
  const timespec limit = {wait / std::nano::den, wait % std::nano::den};
  if (ppoll(descriptors_.data(), descriptors_.size(), &limit, nullptr) <= 0) return;
  for (std::size_t i = 0; i < descriptors_.size(); ++i) {
    if (descriptors_[i].revents != 0) take_events(channels_[i]);
  }
}

bool Idler::arm() {
  bool any = false;
  for (Queue& queue : queues_) {
    if (std::exchange(queue.armed, true)) continue;
    if (const int error = ibv_req_notify_cq(queue.completions, 0)) {
      throw_refused("ask for a completion event", error);
    }
    any = true;
  }
  return any;
}

void Idler::take_events(ibv_comp_channel* channel) {
  ibv_cq* completions = nullptr;
  void* context = nullptr;
  if (ibv_get_cq_event(channel, &completions, &context) != 0) return;
  ibv_ack_cq_events(completions, 1);
  std::ranges::find(queues_, completions, &Queue::completions)->armed = false;
}

}  // namespace ibwarden::traffic
