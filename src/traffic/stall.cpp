#include "ibwarden/traffic/stall.hpp"

#include <algorithm>
#include <optional>

#include "idler.hpp"
#include "outbox.hpp"

namespace ibwarden::traffic {

FlowSpec stall_flow() {
  return {.size = 1024, .depth = 1, .chain = 1, .signal_every = 1, .ack_timeout = 18};
}

StallMeter::StallMeter(Endpoint& endpoint)
    : thread_([this, &endpoint](const std::stop_token& stop) { run(endpoint, stop); }) {}

StallResult StallMeter::finish() {
  thread_.request_stop();
  if (thread_.joinable()) thread_.join();
  return result_;
}

void StallMeter::run(Endpoint& endpoint, const std::stop_token& stop) {
  constexpr std::chrono::milliseconds kBetweenWrites{1};
  constexpr std::chrono::milliseconds kLongestRest{50};
  std::optional<os::Clock::time_point> last_completion;
  const auto note_silence_until = [&](os::Clock::time_point now) {
    if (last_completion) result_.longest = std::max(result_.longest, now - *last_completion);
  };
  try {
    Outbox outbox(endpoint.verbs(), endpoint.spec().size);
    Idler idler({&endpoint.verbs()});
    while (!stop.stop_requested()) {
      if (outbox.outstanding() == 0) outbox.post_some(1);
      if (outbox.reap() == 0) {
        idler.rest(os::Clock::now() + kLongestRest);
        continue;
      }
      const auto now = os::Clock::now();
      note_silence_until(now);
      last_completion = now;
      ++result_.messages;
      moved_ = true;
      std::this_thread::sleep_for(kBetweenWrites);
    }
  } catch (const Error& error) {
    result_.failure = error.problems().front().cause;
    failed_ = true;
  }
  note_silence_until(os::Clock::now());
}

}  // namespace ibwarden::traffic
