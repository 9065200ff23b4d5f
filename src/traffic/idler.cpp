#include "idler.hpp"

#include <sched.h>

#include <algorithm>
#include <thread>
#include <utility>

namespace ibwarden::traffic {

Idler::Idler(const std::vector<Endpoint::Verbs*>& ends, bool awaits_replies)
    : awaits_replies_(awaits_replies),
      shares_cpu_(!ends.empty() && ends[0]->device.info().software && usable_cpus() == 1) {
  for (const Endpoint::Verbs* end : ends) {
    if (!end->events) continue;
    if (!awaits_replies || !end->received) queues_.push_back({end->sent.get()});
    if (end->received) queues_.push_back({end->received.get()});
    channels_.push_back(end->events.get());
    descriptors_.push_back({end->events->fd, POLLIN, 0});
  }
}

void Idler::rest(os::Clock::time_point until) {
  constexpr std::chrono::milliseconds kNap{1};
  if (queues_.empty()) {
    if (shares_cpu_ && awaits_replies_) sched_yield();
    // Yielding still takes half of the CPU from the kernel's thread, and a stream has time to
    // sleep.
    if (shares_cpu_ && !awaits_replies_)
      std::this_thread::sleep_until(std::min(until, os::Clock::now() + kNap));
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
