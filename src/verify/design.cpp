#include "design.hpp"

#include <algorithm>
#include <array>

#include "priority_turns.hpp"

namespace ibwarden::verify {
namespace {

using namespace std::chrono_literals;

std::vector<Promise> every_service_level(const qos::Policy& policy) {
  std::vector<Promise> promises;
  for (std::uint8_t level = 0; level < kServiceLevels; ++level) {
    const qos::TrafficClass* named = policy.class_on(ServiceLevel{level});
    promises.push_back({named != nullptr ? named->name : "", ServiceLevel{level},
                        named != nullptr ? named->dscp : std::nullopt});
  }
  return promises;
}

// Two classes in one lane would also get equal shares. Only a sender that carries one class while
// the other is the aggressor can show the difference, and each turn gives that role to two senders.
unsigned turns_as_aggressor(const std::vector<Promise>& promises, std::size_t index,
                            std::size_t senders) {
  const Promise& promise = promises[index];
  if (!promise.share || promise.is_lossy) return 0;
  const auto alike = std::ranges::count_if(promises, [&](const Promise& other) {
    return other.share && *other.share < 1.15 * *promise.share &&
           *promise.share < 1.15 * *other.share;
  });
  return alike > 1 ? std::min(static_cast<unsigned>(senders + 1) / 2, kMostTurns) : 1;
}

// The phases in order, without their timing. The phases that find dead classes come first, and the
// aggressors come after the solos, whose rates they need.
std::vector<Phase> untimed_phases(const std::vector<Promise>& promises, std::size_t senders) {
  std::vector<Phase> phases = {{PhaseKind::pilot}, {PhaseKind::idle}};
  for (std::size_t i = 0; i < promises.size(); ++i) phases.push_back({PhaseKind::alone, i});
  for (std::size_t i = 0; i < senders && senders > 1; ++i) phases.push_back({PhaseKind::solo, i});
  phases.push_back({PhaseKind::together});
  for (std::size_t i = 0; i < promises.size(); ++i) {
    for (unsigned turn = 0; turn < turns_as_aggressor(promises, i, senders); ++turn) {
      phases.push_back({.kind = PhaseKind::aggressor, .subject = i, .turn = turn});
    }
  }
  for (std::size_t i = 0; i < promises.size(); ++i) {
    if (promises[i].is_pushed) phases.push_back({PhaseKind::push, i});
  }
  if (std::ranges::any_of(promises, &Promise::has_workload))
    phases.push_back({PhaseKind::workload});
  return phases;
}

std::int64_t thirds_of_a_window(const Phase& phase) {
  return phase.is_contended() || phase.kind == PhaseKind::workload ? 3 : 1;
}

}  // namespace

std::vector<Promise> promises_of(const Experiment& experiment) {
  if (experiment.sl_sweep) return every_service_level(experiment.policy);
  std::vector<Promise> promises;
  std::size_t shared = 0;
  bool any_latency = false;
  for (const qos::TrafficClass& one : experiment.policy.classes) {
    // Raw tables may hold a high-priority class to any part of the link.
    const bool is_pushed = one.high_priority && !one.rate && experiment.policy.tables.empty();
    promises.push_back({one.name, one.sl, one.dscp, one.high_priority, one.share, one.max_latency,
                        one.max_latency_p99, is_pushed, one.share && one.workload});
    shared += one.share ? 1 : 0;
    any_latency |= one.high_priority || one.max_latency || one.max_latency_p99;
  }
  if (shared == 0 || (shared == 1 && !any_latency)) {
    throw Error({experiment.policy.file}, "the policy promises nothing that traffic could test",
                "a test needs two classes with shares, or one class with a share and one with high "
                "priority");
  }
  promise_priority_turns(experiment, promises);
  return promises;
}

double pushed_part(const Promise& promise) {
  return std::min(kPushedPart, most_to_ask_of(promise));
}

void mark_lossy_classes(const qos::Policy& policy, std::vector<Promise>& promises) {
  for (Promise& promise : promises) {
    promise.is_lossy =
        promise.share && policy.roce && std::ranges::count(policy.roce->lossless, promise.sl) == 0;
  }
}

std::vector<Phase> phases_of(const std::vector<Promise>& promises, std::size_t senders,
                             std::optional<std::chrono::nanoseconds> window, double timescale) {
  constexpr unsigned kIntervals = 10;
  const bool is_sweep = std::ranges::none_of(
      promises, [](const Promise& promise) { return promise.share.has_value(); });
  std::vector<Phase> phases =
      is_sweep ? std::vector<Phase>{{PhaseKind::sl_sweep}} : untimed_phases(promises, senders);
  // With many classes or senders the windows shrink, so that the run stays under a minute.
  std::int64_t thirds = 0;
  for (const Phase& phase : phases) thirds += thirds_of_a_window(phase);
  const std::chrono::nanoseconds fitting = timescale < 1 ? kUsualWindow : 110'000ms / thirds;
  const auto whole = window.value_or(std::min<std::chrono::nanoseconds>(kUsualWindow, fitting));
  for (Phase& phase : phases) {
    std::chrono::nanoseconds measured = whole * thirds_of_a_window(phase) / 3;
    if (phase.kind == PhaseKind::sl_sweep) measured = window.value_or(1s);
    if (phase.kind == PhaseKind::pilot) measured = timescale < 1 ? 150ms : 400ms;
    measured = std::chrono::round<std::chrono::nanoseconds>(measured * timescale);
    phase.interval = measured / kIntervals;
    phase.intervals = kIntervals;
    phase.lead = measured / 5;
  }
  return phases;
}

std::chrono::nanoseconds length_of(const Phase& phase) {
  return phase.lead + phase.interval * phase.intervals + phase.lead / 2;
}

bool comes_before(const Phase& one, const Phase& other) {
  constexpr std::array kOrder = {PhaseKind::pilot, PhaseKind::idle,     PhaseKind::alone,
                                 PhaseKind::solo,  PhaseKind::together, PhaseKind::aggressor,
                                 PhaseKind::push,  PhaseKind::workload};
  const auto place = [&](const Phase& phase) {
    return std::tuple(std::ranges::find(kOrder, phase.kind), phase.subject, phase.turn);
  };
  return place(one) < place(other);
}

}  // namespace ibwarden::verify
