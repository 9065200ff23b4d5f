#pragma once

#include <algorithm>
#include <optional>

#include "ibwarden/traffic/load.hpp"
#include "ibwarden/traffic/pacer.hpp"
#include "outbox.hpp"
#include "provider.hpp"

// What one flow does each time that it is given a step, on an adapter or on the packet model.
namespace ibwarden::traffic {

using Instant = os::Clock::time_point;

// What streams and probes have in common: requests, perhaps a schedule, and a possible failure.
class Source {
 public:
  Source(const Stream& stream, const Window& window)
      : window_(window),
        provider_(*stream.endpoint->verbs().device.verbs().provider),
        spec_(stream.endpoint->spec()),
        outbox_(stream.endpoint->verbs(), spec_.size) {
    if (stream.messages_per_second > 0) pacer_.emplace(stream.messages_per_second, window.start);
  }

  // A flow that never moved will not drain either.
  bool is_draining() const { return failure_.empty() && moved_ && outbox_.outstanding() != 0; }

  // When it must run again, if no completion comes first.
  Instant next_due(Instant now) const {
    const bool waits = pacer_ && failure_.empty() && now < window_.ends() && !is_full();
    return waits ? pacer_->next_due() : Instant::max();
  }

 protected:
  bool is_full() const {
    return outbox_.outstanding() == std::uint64_t{spec_.depth} * spec_.queue_pairs;
  }
  bool in_window(Instant time) const { return time >= window_.opens() && time < window_.closes(); }

  const Window& window_;
  const Provider& provider_;
  const FlowSpec& spec_;
  Outbox outbox_;
  std::optional<Pacer> pacer_;
  bool moved_ = false;
  std::string failure_;
};

class StreamSource : public Source {
 public:
  StreamSource(const Stream& stream, const Window& window)
      : Source(stream, window), last_step_(window.start) {
    result_.bytes.resize(window.intervals);
  }

  bool step() try {
    if (!failure_.empty()) return false;
    const std::uint64_t reads_before = outbox_.reads();
    std::uint64_t messages = 0;
    while (const std::uint32_t more = outbox_.reap()) messages += more;
    const Instant now = provider_.now();
    if (in_window(now)) count(now, messages, outbox_.reads() - reads_before);
    if (!pacer_ && outbox_.outstanding() == 0) {
      result_.ran_dry +=
          std::max(std::min(now, window_.closes()) - std::max(last_step_, window_.opens()),
                   os::Clock::duration{});
    }
    last_step_ = now;
    moved_ |= messages != 0;
    if (now < window_.ends()) post(now);
    return messages != 0;
  } catch (const Fault& fault) {
    failure_ = fault.what();
    return false;
  }

  void overslept(Instant now, std::chrono::nanoseconds by) {
    if (in_window(now)) result_.paused += by;
  }

  StreamResult finish() {
    result_.failure = failure_;
    return std::move(result_);
  }

 private:
  void count(Instant now, std::uint64_t messages, std::uint64_t reads) {
    result_.bytes[(now - window_.opens()) / window_.interval] += (messages - reads) * spec_.size;
    result_.bytes_read += reads * spec_.size;
  }

  void post(Instant now) {
    if (!pacer_) return outbox_.fill();
    pacer_->limit_backlog(now, std::uint64_t{spec_.depth} * spec_.queue_pairs);
    pacer_->take(outbox_.post_some(pacer_->due(now)));
  }

  Instant last_step_;
  StreamResult result_;
};

class ProbeSource : public Source {
 public:
  ProbeSource(const Stream& stream, const Window& window)
      : Source(stream, window), in_flight_(spec_.depth) {}

  bool step() try {
    if (!failure_.empty()) return false;
    const bool was_full = is_full();
    const std::uint32_t answered = outbox_.reap();
    const Instant now = provider_.now();
    if (was_full) stand_in_for_missed(now);
    for (std::uint32_t i = 0; i < answered; ++i) time_oldest(now);
    moved_ |= answered != 0;
    if (now < window_.ends() && pacer_->due(now) != 0 && !is_full()) {
      pacer_->limit_backlog(now, 1);
      in_flight_[newest_++ % in_flight_.size()] = {provider_.now(), in_window(now) ? 1U : 0U};
      pacer_->take(outbox_.post_some(1));
    }
    return answered != 0;
  } catch (const Fault& fault) {
    failure_ = fault.what();
    return false;
  }

  ProbeResult finish() {
    const Instant now = provider_.now();
    const std::uint64_t answered = result_.round_trips.count();
    while (oldest_ != newest_) time_oldest(now);
    result_.unanswered = result_.round_trips.count() - answered;
    result_.failure = failure_;
    return std::move(result_);
  }

 private:
  struct Probe {
    Instant posted;
    std::uint64_t weight;
  };

  // Probes that fall due while the queue is full count with the time of the last one posted, or
  // slow spells would have too few samples.
  void stand_in_for_missed(Instant now) {
    const std::uint64_t missed = pacer_->due(now);
    pacer_->take(missed);
    if (in_window(now)) in_flight_[(newest_ - 1) % in_flight_.size()].weight += missed;
  }

  void time_oldest(Instant now) {
    const Probe& probe = in_flight_[oldest_++ % in_flight_.size()];
    if (probe.weight != 0) result_.round_trips.record(now - probe.posted, probe.weight);
  }

  std::vector<Probe> in_flight_;
  std::uint64_t oldest_ = 0;
  std::uint64_t newest_ = 0;
  ProbeResult result_;
};

}  // namespace ibwarden::traffic
