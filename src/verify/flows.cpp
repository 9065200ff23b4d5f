#include <algorithm>
#include <bit>
#include <cmath>

#include "design.hpp"
#include "ibwarden/traffic/codec.hpp"
#include "priority_turns.hpp"

namespace ibwarden::verify {
namespace {

using traffic::FlowSpec;

constexpr std::uint32_t kProbeBytes = 64;
// Nearly every adapter lets this many reads be outstanding.
constexpr std::uint32_t kProbeDepth = 16;

// Clamps the wish to the limits, and rounds it down to a power of two.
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

// The flows of one phase.
class Planner {
 public:
  Planner(const Experiment& experiment, const std::vector<Promise>& promises, const Phase& phase,
          const Conditions& conditions)
      : experiment_(experiment),
        promises_(promises),
        phase_(phase),
        conditions_(conditions),
        senders_(static_cast<double>(experiment.senders.size())) {}

  std::vector<PlannedFlow> flows_from(std::size_t sender) const {
    std::vector<PlannedFlow> flows;
    if (phase_.kind == PhaseKind::solo && phase_.subject != sender) return flows;
    for (std::size_t i = 0; i < promises_.size(); ++i) {
      if (phase_.kind != PhaseKind::pilot || promises_[i].high_priority) flows.push_back(probe(i));
      if (experiment_.victim && has_quiet_classes() && !is_subject(PhaseKind::alone, i)) {
        flows.emplace_back(probe(i)).to_victim = true;
      }
      if (!is_loaded(i, sender)) continue;
      if (phase_.kind == PhaseKind::pilot) {
        flows.push_back({i, bulk_flow(promises_[i], qos::Workload{4096, 0, 16}, 1, 0)});
      } else {
        flows.push_back(promises_[i].high_priority ? paced(i, sender) : bulk(i));
      }
    }
    return flows;
  }

 private:
  bool is_subject(PhaseKind kind, std::size_t promise) const {
    return phase_.kind == kind && phase_.subject == promise;
  }

  bool has_quiet_classes() const {
    return phase_.kind == PhaseKind::idle || phase_.kind == PhaseKind::alone;
  }

  bool is_loaded(std::size_t index, std::size_t sender) const {
    const Promise& promise = promises_[index];
    switch (phase_.kind) {
      case PhaseKind::idle:
      case PhaseKind::sl_sweep: return false;
      case PhaseKind::pilot: return !promise.high_priority;
      case PhaseKind::alone: return phase_.subject == index;
      default: return promise.high_priority || (promise.share && carries(sender, index));
    }
  }

  // Credits cap what each input can queue, so at a switch more QPs win nothing, and more senders
  // do. Each other class therefore comes from one sender, if there is one that can fill the link.
  bool carries(std::size_t sender, std::size_t promise) const {
    const std::size_t aggressor = phase_.subject;
    if (phase_.kind != PhaseKind::aggressor || promise == aggressor ||
        promises_[promise].is_lossy) {
      return true;
    }
    std::vector<std::size_t> able;
    for (std::size_t i = 0; i < conditions_.solo_rates.size(); ++i) {
      if (conditions_.solo_rates[i] > 0.95 * conditions_.joint_rate) able.push_back(i);
    }
    // Of two classes, each is carried by another sender while the other is the aggressor.
    const std::size_t place =
        aggressor + promise + (aggressor < promise ? 1 : 0) + std::size_t{2} * phase_.turn;
    return able.empty() || able[place % able.size()] == sender;
  }

  // In one lane, an adapter's QPs take turns. So in a solo, the class with the smallest share gets
  // more QPs, to expose a shared lane. While a high-priority class pushes, all bulk classes get
  // more.
  bool is_aggressive(std::size_t promise) const {
    const auto smallest = std::ranges::min_element(
        promises_, {}, [](const Promise& one) { return one.share.value_or(2); });
    return is_subject(PhaseKind::aggressor, promise) || phase_.kind == PhaseKind::push ||
           (phase_.kind == PhaseKind::solo && &*smallest == &promises_[promise]);
  }

  // Sizes suit the bytes in a window, however long that is.
  double sized_for(double bits_per_second) const {
    return bits_per_second / 8 * conditions_.timescale / (conditions_.timescale < 1 ? senders_ : 1);
  }

  // Reads would tie a class's writes to the way back, so shares are measured on writes alone.
  PlannedFlow bulk(std::size_t index) const {
    const Promise& promise = promises_[index];
    const auto workload = phase_.kind == PhaseKind::workload
                              ? experiment_.policy.classes.at(index).workload
                              : std::nullopt;
    // QPs that take turns complete together, so with more QPs a short window needs smaller
    // messages.
    const bool is_finer = is_aggressive(index) && conditions_.timescale < 1;
    FlowSpec spec = bulk_flow(promise, workload, experiment_.queue_pairs,
                              sized_for(conditions_.rate) / (is_finer ? 2 : 1));
    if (is_aggressive(index)) spec.queue_pairs *= kAggressorFactor;
    if (is_subject(PhaseKind::aggressor, index)) spec.depth *= 2;
    if (!promise.is_lossy) return {index, spec};
    constexpr double kBelowItsShare = 0.95;
    const double senders = phase_.kind == PhaseKind::solo ? 1 : senders_;
    const double bits = conditions_.rate * promise.share.value_or(0.01) * kBelowItsShare / senders;
    return {index, spec, bits / 8 / spec.size};
  }

  // Nothing holds a high-priority class back, so it is always paced. Unless the policy says, it
  // gets 1% of the link; together, such classes never get more than half.
  PlannedFlow paced(std::size_t index, std::size_t sender) const {
    const qos::TrafficClass& wanted = experiment_.policy.classes.at(index);
    const auto high =
        static_cast<double>(std::ranges::count(promises_, true, &Promise::high_priority));
    const double rate = conditions_.rate;
    FlowSpec spec = marked_as(promises_[index]);
    spec.depth = 128;
    spec.chain = 1;
    const double most = std::min(rate / 2 / high, rate * most_to_ask_of(promises_[index]));
    double bits = std::min(wanted.rate.value_or(rate / 100), most) / senders_;
    spec.size = wanted.workload ? static_cast<std::uint32_t>(wanted.workload->message_bytes)
                                : about(bits / 8 * 20e-6, 512, 65536);
    if (is_subject(PhaseKind::push, index)) {
      const double solo = conditions_.solo_rates.at(sender);
      bits = pushed_part(promises_[index]) *
             std::min(rate, solo > 0 ? solo : conditions_.joint_rate) / senders_;
      spec.size = about(sized_for(bits) * 0.002, 4096, 65536);
    } else if (phase_.kind == PhaseKind::push) {
      bits = std::min(bits, (0.5 - kPushedPart) * rate / high / senders_);
    }
    return {index, spec, std::max(bits / 8 / spec.size, 1.0)};
  }

  // Probes of a class without a bound are only for comparison, and can be few.
  PlannedFlow probe(std::size_t index) const {
    const Promise& promise = promises_[index];
    FlowSpec spec = marked_as(promise);
    spec.operation = traffic::Operation::read;
    spec.size = kProbeBytes;
    spec.depth = kProbeDepth;
    spec.chain = 1;
    const bool judged = promise.high_priority || promise.max_latency || promise.max_latency_p99;
    // It takes about 400 samples to put any bound on a p99.
    const double least = promise.max_latency_p99 ? 400 : 20;
    double frequency = std::clamp(conditions_.rate / 125e3 / senders_, least, 10e3);
    if (!judged) frequency = std::max(frequency / 20, 10.0);
    if (phase_.kind == PhaseKind::sl_sweep) frequency = 20;
    // A shortened window must still hold enough samples.
    if (conditions_.timescale < 1) frequency = std::max(least, 53.0) / conditions_.timescale;
    return {index, spec, frequency, true};
  }

  const Experiment& experiment_;
  const std::vector<Promise>& promises_;
  const Phase& phase_;
  const Conditions& conditions_;
  double senders_;
};

}  // namespace

FlowSpec far_end_of(FlowSpec spec) {
  // It posts nothing, but a queue as shallow as an echo's would forbid relaxed ordering.
  spec.depth = 2 * traffic::kEchoDepth;
  spec.chain = spec.signal_every = 0;
  return spec;
}

double working_rate(double link_rate, double pilot_rate) {
  // The pilot is too gentle to fill anything faster.
  constexpr double kMostForPilot = 500e6;
  return pilot_rate < kMostForPilot && pilot_rate < link_rate / 2 ? pilot_rate : link_rate;
}

Traffic flows_of(const Experiment& experiment, const std::vector<Promise>& promises,
                 const Phase& phase, const Conditions& conditions) {
  constexpr std::uint8_t kFourSeconds = 20;
  const Planner planner(experiment, promises, phase, conditions);
  const double each_sender = conditions.rate / 8 / static_cast<double>(experiment.senders.size());
  Traffic traffic;
  for (std::size_t sender = 0; sender < experiment.senders.size(); ++sender) {
    std::vector<PlannedFlow>& flows = traffic.emplace_back(planner.flows_from(sender));
    const std::uint8_t timeout = phase.kind == PhaseKind::pilot
                                     ? kFourSeconds
                                     : ack_timeout_for(flows, promises, each_sender);
    for (PlannedFlow& flow : flows) flow.spec.ack_timeout = timeout;
  }
  return traffic;
}

}  // namespace ibwarden::verify
