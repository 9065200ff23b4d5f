#include "design.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ibwarden/traffic/codec.hpp"

namespace ibwarden::verify {
namespace {

using namespace std::chrono_literals;
using traffic::FlowSpec;

constexpr std::uint32_t kProbeBytes = 64;
// Nearly every adapter lets this many reads be outstanding.
constexpr std::uint32_t kProbeDepth = 16;

// The power of two at or below a wish, within limits.
std::uint32_t about(double wish, std::uint32_t least, std::uint32_t most) {
  return std::bit_floor(static_cast<std::uint32_t>(std::clamp<double>(wish, least, most)));
}

FlowSpec marked_as(const Promise& promise) {
  return {.sl = promise.sl,
          .traffic_class = static_cast<std::uint8_t>(promise.dscp.value_or(0) << 2)};
}

// A message takes about 2 ms or less, so that an interval counts many. A queue holds enough to
// ride out a late thread, and little enough to drain soon.
FlowSpec bulk_flow(const Promise& promise, const std::optional<qos::Workload>& workload,
                   unsigned queue_pairs, double bytes_per_second) {
  FlowSpec spec = marked_as(promise);
  spec.queue_pairs = queue_pairs;
  spec.size = workload ? static_cast<std::uint32_t>(workload->message_bytes)
                       : about(bytes_per_second * 0.002, 4096, 65536);
  spec.depth = about(bytes_per_second * 0.03 / spec.size, 16, 256);
  if (workload && workload->depth) {
    spec.depth = std::min(*workload->depth, traffic::kDeepestQueue / 2);
  }
  spec.signal_every = about(bytes_per_second * 0.0002 / spec.size, 1, std::max(spec.depth / 8, 1U));
  spec.chain = spec.signal_every;
  if (workload && workload->read_fraction > 0) {
    // Only writes carry data through the contended port, so some must be left.
    spec.read_percent = std::min<std::uint32_t>(std::lround(workload->read_fraction * 100), 90);
    spec.chain = about(spec.depth / 2.0, 1, 32);  // the mix is made within a chain
    spec.signal_every = std::min(spec.signal_every, spec.chain);
  }
  return spec;
}

// Nothing holds a high-priority class back, so it is always paced. Unless the policy says, it gets
// 1% of the link; together, such classes never get more than half.
PlannedFlow paced_flow(const Experiment& experiment, const Promise& promise, std::size_t index,
                       double rate) {
  const qos::TrafficClass& wanted = experiment.policy.classes.at(index);
  const auto high =
      std::ranges::count(experiment.policy.classes, true, &qos::TrafficClass::high_priority);
  const double bits =
      std::min(wanted.rate.value_or(rate / 100), rate / 2 / static_cast<double>(high));
  const double bytes_per_second = bits / 8 / static_cast<double>(experiment.senders.size());
  FlowSpec spec = marked_as(promise);
  spec.size = wanted.workload ? static_cast<std::uint32_t>(wanted.workload->message_bytes)
                              : about(bytes_per_second * 20e-6, 512, 65536);
  spec.depth = 128;
  spec.chain = 1;
  return {index, spec, bytes_per_second / spec.size};
}

// Probes of a class without a bound are only for comparison, and can be few.
PlannedFlow probe_of(const Promise& promise, std::size_t index, double rate, std::size_t senders) {
  FlowSpec spec = marked_as(promise);
  spec.operation = traffic::Operation::read;
  spec.size = kProbeBytes;
  spec.depth = kProbeDepth;
  spec.chain = 1;
  const bool judged = promise.high_priority || promise.max_latency || promise.max_latency_p99;
  // It takes about 400 samples to put any bound on a p99.
  const double least = promise.max_latency_p99 ? 400 : 20;
  const double frequency = std::clamp(rate / 125e3 / static_cast<double>(senders), least, 10e3);
  return {index, spec, judged ? frequency : std::max(frequency / 20, 10.0), true};
}

// A request may wait behind all that its class, or on a port without QoS every class, has posted.
// Retransmitting sooner than that only lengthens the queue.
std::uint8_t ack_timeout_for(const std::vector<PlannedFlow>& flows,
                             const std::vector<Promise>& promises, double bytes_per_second) {
  double posted = 0;
  double least_share = 1;
  for (const PlannedFlow& flow : flows) {
    if (flow.messages_per_second != 0) continue;
    posted += static_cast<double>(flow.spec.size) * flow.spec.depth * flow.spec.queue_pairs;
    least_share = std::min(least_share, std::max(promises[flow.promise].share.value_or(1), 0.01));
  }
  const double wait = std::max(2 * posted / least_share, 65536.0) / bytes_per_second;
  return static_cast<std::uint8_t>(std::clamp(std::ceil(std::log2(wait / 4.096e-6)), 17.0, 26.0));
}

void add_class(std::vector<PlannedFlow>& flows, const Experiment& experiment, const Phase& phase,
               const Promise& promise, std::size_t index, double rate) {
  if (phase.kind != PhaseKind::pilot) {
    flows.push_back(probe_of(promise, index, rate, experiment.senders.size()));
  }
  if (phase.kind == PhaseKind::sl_sweep) {
    flows.back().messages_per_second = 20;
  } else if (promise.high_priority) {
    if (phase.kind != PhaseKind::pilot)
      flows.push_back(paced_flow(experiment, promise, index, rate));
  } else if (phase.kind == PhaseKind::pilot) {
    flows.push_back({index, bulk_flow(promise, qos::Workload{4096, 0, 16}, 1, 0)});
  } else if (promise.share || phase.kind == PhaseKind::alone) {
    FlowSpec spec = bulk_flow(promise, experiment.policy.classes.at(index).workload,
                              experiment.queue_pairs, rate / 8);
    if (phase.kind == PhaseKind::aggressor && phase.subject == index) {
      spec.queue_pairs *= kAggressorFactor;
      spec.depth *= 2;
    }
    flows.push_back({index, spec});
  }
}

std::vector<Promise> every_service_level(const qos::Policy& policy) {
  std::vector<Promise> promises;
  for (std::uint8_t level = 0; level < kServiceLevels; ++level) {
    const qos::TrafficClass* named = policy.class_on(ServiceLevel{level});
    promises.push_back({named != nullptr ? named->name : "", ServiceLevel{level},
                        named != nullptr ? named->dscp : std::nullopt});
  }
  return promises;
}

}  // namespace

std::vector<Promise> promises_of(const Experiment& experiment) {
  if (experiment.sl_sweep) return every_service_level(experiment.policy);
  std::vector<Promise> promises;
  std::size_t shared = 0;
  bool any_latency = false;
  for (const qos::TrafficClass& one : experiment.policy.classes) {
    promises.push_back({one.name, one.sl, one.dscp, one.high_priority, one.share, one.max_latency,
                        one.max_latency_p99});
    shared += one.share ? 1 : 0;
    any_latency |= one.high_priority || one.max_latency || one.max_latency_p99;
  }
  if (shared == 0 || (shared == 1 && !any_latency)) {
    throw Error({experiment.policy.file}, "the policy promises nothing that traffic could test",
                "it needs two classes with shares, or one and a high-priority class");
  }
  return promises;
}

std::vector<Phase> phases_of(const std::vector<Promise>& promises,
                             std::optional<std::chrono::nanoseconds> window) {
  static constexpr unsigned kIntervals = 10;
  const auto shared = static_cast<std::size_t>(std::ranges::count_if(
      promises, [](const Promise& promise) { return promise.share.has_value(); }));
  const auto phase = [](PhaseKind kind, std::size_t subject, std::chrono::nanoseconds measured) {
    return Phase{kind, subject, measured / kIntervals, kIntervals, measured / 5};
  };
  if (shared == 0) return {phase(PhaseKind::sl_sweep, 0, window.value_or(1s))};
  // With many classes the windows shrink, so that the run stays under a minute.
  const std::int64_t thirds = std::ssize(promises) + 3 * static_cast<std::int64_t>(shared + 1);
  const auto contended =
      window.value_or(std::min<std::chrono::nanoseconds>(2s, 100'000ms / thirds));
  std::vector<Phase> phases = {phase(PhaseKind::pilot, 0, 400ms)};
  for (std::size_t i = 0; i < promises.size(); ++i) {
    phases.push_back(phase(PhaseKind::alone, i, contended / 3));
  }
  phases.push_back(phase(PhaseKind::together, 0, contended));
  for (std::size_t i = 0; i < promises.size(); ++i) {
    if (promises[i].share) phases.push_back(phase(PhaseKind::aggressor, i, contended));
  }
  return phases;
}

std::chrono::nanoseconds length_of(const Phase& phase) {
  return phase.lead + phase.interval * phase.intervals + phase.lead / 2;
}

double working_rate(double link_rate, double pilot_rate) {
  // The pilot is too gentle to fill anything faster.
  constexpr double kMostForPilot = 500e6;
  return pilot_rate < kMostForPilot && pilot_rate < link_rate / 2 ? pilot_rate : link_rate;
}

std::vector<PlannedFlow> flows_of(const Experiment& experiment, const Phase& phase, double rate) {
  constexpr std::uint8_t kFourSeconds = 20;
  const std::vector<Promise> promises = promises_of(experiment);
  std::vector<PlannedFlow> flows;
  for (std::size_t i = 0; i < promises.size(); ++i) {
    if (phase.kind == PhaseKind::alone && phase.subject != i) continue;
    add_class(flows, experiment, phase, promises[i], i, rate);
  }
  const double each_sender = rate / 8 / static_cast<double>(experiment.senders.size());
  const std::uint8_t timeout =
      phase.kind == PhaseKind::pilot ? kFourSeconds : ack_timeout_for(flows, promises, each_sender);
  for (PlannedFlow& flow : flows) flow.spec.ack_timeout = timeout;
  return flows;
}

}  // namespace ibwarden::verify
