#include "ibwarden/traffic/measure.hpp"

#include <algorithm>
#include <atomic>
#include <optional>

#include "ibwarden/traffic/pacer.hpp"
#include "idler.hpp"
#include "inbox.hpp"
#include "outbox.hpp"

namespace ibwarden::traffic {
namespace {

// Asks now and then whether a loop is over, without reading the clock on each turn of a spin.
class Lookout {
 public:
  Lookout(Endpoint::Verbs& end, std::function<bool()> over, bool awaits_replies = false)
      : idler_({&end}, awaits_replies), over_(std::move(over)) {}

  bool is_over() const { return is_over_; }

  // True if it took time to ask.
  bool look(os::Clock::time_point now) {
    if (now < next_look_) return false;
    next_look_ = now + std::chrono::milliseconds(100);
    is_over_ = is_over_ || over_();
    return true;
  }

  // For a turn that did some work, and for one that found none.
  void worked() {
    if (++turns_ % kTurnsToALook == 0 || idler_.is_slow()) look(os::Clock::now());
  }
  void idled(os::Clock::time_point until = os::Clock::time_point::max()) {
    if (idler_.is_slow()) idler_.rest(std::min(until, next_look_));
    worked();
  }

 private:
  static constexpr unsigned kTurnsToALook = 256;

  Idler idler_;
  std::function<bool()> over_;
  os::Clock::time_point next_look_ = os::Clock::now() + std::chrono::milliseconds(100);
  unsigned turns_ = 0;
  bool is_over_ = false;
};

std::function<bool()> never_over(const Watch& watch) {
  return [&watch] {
    watch();
    return false;
  };
}

class Transmission {
 public:
  Transmission(Endpoint::Verbs& end, const Extent& extent, const Watch& watch)
      : end_(end),
        extent_(extent),
        timed_(extent.duration.count() != 0),
        outbox_(end, extent.size, timed_ ? kWithoutEnd : extent.messages),
        lookout_(end, never_over(watch)),
        stride_(std::uint64_t{end.spec.depth} * end.spec.queue_pairs) {}

  Throughput run() {
    start_ = mark_ = os::Clock::now();
    if (extent_.messages_per_second > 0) {
      run_paced();
    } else if (timed_) {
      for (const auto end = start_ + extent_.duration; os::Clock::now() < end;) fill_and_reap();
    } else {
      const std::uint64_t all = extent_.messages * end_.spec.queue_pairs;
      while (done_ < all) fill_and_reap();
    }
    while (outbox_.outstanding() != 0) reap(os::Clock::time_point::max());
    const std::chrono::nanoseconds elapsed = os::Clock::now() - start_;
    return {done_, elapsed, std::max(peak_, rate_of(done_, elapsed))};
  }

 private:
  static double rate_of(std::uint64_t messages, std::chrono::duration<double> elapsed) {
    return static_cast<double>(messages) / std::max(elapsed.count(), 1e-9);
  }

  void fill_and_reap() {
    outbox_.fill();
    reap(os::Clock::time_point::max());
  }

  void run_paced() {
    Pacer pacer(extent_.messages_per_second, start_);
    const auto end = timed_ ? start_ + extent_.duration : os::Clock::time_point::max();
    const std::uint64_t all = timed_ ? kWithoutEnd : extent_.messages * end_.spec.queue_pairs;
    for (auto now = start_; now < end && done_ + outbox_.outstanding() < all;
         now = os::Clock::now()) {
      pacer.take(outbox_.post_some(pacer.due(now)));
      reap(pacer.due(now) == 0 ? std::min(pacer.next_due(), end) : end);
    }
  }

  void reap(os::Clock::time_point until) {
    const std::uint32_t completed = outbox_.reap();
    const bool received = end_.inbox && end_.inbox->take(extent_.size) != 0;
    if (completed == 0) return received ? lookout_.worked() : lookout_.idled(until);
    done_ += completed;
    if (done_ - marked_ < stride_) return;
    const auto now = os::Clock::now();
    peak_ = std::max(peak_, rate_of(done_ - marked_, now - mark_));
    mark_ = now;
    marked_ = done_;
    lookout_.look(now);
  }

  Endpoint::Verbs& end_;
  const Extent& extent_;
  bool timed_;
  Outbox outbox_;
  Lookout lookout_;
  std::uint64_t stride_;
  os::Clock::time_point start_;
  os::Clock::time_point mark_;
  std::uint64_t done_ = 0;
  std::uint64_t marked_ = 0;
  double peak_ = 0;
};

// How long one message and its echo can take. RC tries eight times, and then reports a loss itself.
os::Clock::duration longest_round_trip(const FlowSpec& flow, std::uint32_t size) {
  constexpr std::chrono::microseconds kByteOnTheSlowestLink{2};  // there and back
  const std::chrono::nanoseconds retries(8 * (std::int64_t{4096} << flow.ack_timeout));
  return std::chrono::seconds(5) + size * kByteOnTheSlowestLink +
         (flow.transport == Transport::rc ? retries : std::chrono::nanoseconds(0));
}

// One message at a time, in each direction. A write announces itself by changing its last byte.
class Rally {
 public:
  Rally(Endpoint::Verbs& end, std::uint32_t size, std::function<bool()> over)
      : end_(end),
        size_(size),
        outbox_(end, size),
        lookout_(end, std::move(over), true),
        sent_(*end.memory.at(end.layout.outgoing(0) + size - 1)),
        arrived_(*end.memory.at(end.layout.incoming(0) + size - 1)) {
    if (end.spec.queue_pairs != 1 || end.spec.depth > kEchoDepth ||
        (end.spec.events && watches_memory())) {
      throw Error("latency needs one QP with a short queue, and writes raise no events", "");
    }
  }

  Lookout& lookout() { return lookout_; }

  void hit() {
    if (watches_memory()) sent_ = std::byte{++hits_};
    while (outbox_.post_some(1) == 0) await_completion();
  }

  // What can wait until the message is on its way.
  void tidy() {
    if (end_.spec.operation == Operation::read) return;
    if (end_.inbox) end_.inbox->refill();
    outbox_.reap();
  }

  // False if the exchange of messages ended first.
  bool await() {
    ++awaited_;
    while (!has_arrived()) {
      if (lookout_.is_over()) return false;
      // A request that failed shows only in its own queue.
      if (++spins_ % 64 == 0 || end_.spec.events) tidy();
      lookout_.idled();
    }
    return true;
  }

  void drain() {
    while (outbox_.outstanding() != 0) await_completion();
  }

 private:
  void await_completion() {
    if (outbox_.reap() != 0) return;
    const auto deadline = os::Clock::now() + longest_round_trip(end_.spec, size_);
    while (outbox_.reap() == 0) {
      if (os::Clock::now() > deadline) {
        throw Fault("a message neither completed nor failed", "see the kernel's log on both hosts");
      }
      lookout_.idled();
    }
  }

  bool watches_memory() const { return end_.spec.operation == Operation::write && !end_.inbox; }

  bool has_arrived() {
    if (end_.inbox) return end_.inbox->take(size_) != 0;
    if (!watches_memory()) return outbox_.reap() != 0;
    return std::atomic_ref(arrived_).load(std::memory_order_acquire) == std::byte{awaited_};
  }

  Endpoint::Verbs& end_;
  std::uint32_t size_;
  Outbox outbox_;
  Lookout lookout_;
  std::byte& sent_;
  std::byte& arrived_;
  std::uint8_t hits_ = 0;
  std::uint8_t awaited_ = 0;
  unsigned spins_ = 0;
};

}  // namespace

Throughput transmit(Endpoint& endpoint, const Extent& extent, const Watch& watch) {
  return Transmission(endpoint.verbs(), extent, watch).run();
}

void absorb(Endpoint& endpoint, std::uint32_t size, const std::function<bool()>& over) {
  Endpoint::Verbs& end = endpoint.verbs();
  if (!end.inbox) return;
  Lookout lookout(end, over);
  for (bool was_over = false;; was_over = lookout.is_over()) {
    if (end.inbox->take(size) != 0) {
      lookout.worked();
    } else if (was_over) {
      return;
    } else {
      lookout.idled();
    }
  }
}

std::uint64_t messages_received(Endpoint& endpoint) {
  return endpoint.verbs().inbox ? endpoint.verbs().inbox->total() : 0;
}

Histogram time_round_trips(Endpoint& endpoint, const Extent& extent, const Watch& watch) {
  const auto longest = longest_round_trip(endpoint.spec(), extent.size);
  auto sent = os::Clock::now();
  Rally rally(endpoint.verbs(), extent.size, [&] {
    watch();
    return os::Clock::now() - sent > longest;
  });
  Histogram round_trips;
  const auto end = sent + extent.duration;
  const auto is_last = [&](os::Clock::time_point now) {
    return extent.duration.count() != 0 ? now >= end : round_trips.count() == extent.messages;
  };
  // The first trip, which is not counted, finds the peer not yet waiting and every cache cold.
  for (bool warm = false;; warm = true) {
    sent = os::Clock::now();
    rally.hit();
    rally.tidy();
    if (!rally.await()) {
      const bool is_reliable = endpoint.spec().transport == Transport::rc;
      throw Fault("a message or its echo was lost",
                  is_reliable ? "check the path, and the kernel's log on both hosts"
                              : "check the path and the MTU, or use RC");
    }
    const auto now = os::Clock::now();
    if (warm) round_trips.record(now - sent);
    if (warm && is_last(now)) break;
    rally.lookout().look(now);
  }
  rally.drain();
  return round_trips;
}

void echo(Endpoint& endpoint, std::uint32_t size, const std::function<bool()>& over) {
  Rally rally(endpoint.verbs(), size, over);
  while (rally.await()) {
    rally.hit();
    rally.tidy();
    rally.lookout().worked();
  }
  rally.drain();
}

void reset_echo(Endpoint& endpoint, std::uint32_t size) {
  Endpoint::Verbs& end = endpoint.verbs();
  if (!end.inbox) *end.memory.at(end.layout.incoming(0) + size - 1) = {};
}

}  // namespace ibwarden::traffic
