#include "priority_turns.hpp"

#include <algorithm>
#include <cmath>

#include "ibwarden/qos/emit.hpp"

namespace ibwarden::verify {
namespace {

PriorityTurns turns_in(const qos::Compiled& compiled, ServiceLevel sl) {
  const VirtualLane lane = compiled.sl_to_vl.at(number(sl));
  const qos::Lanes all = qos::lanes_of(compiled.arbiter.low);
  if (!all[number(lane)]) return {};
  return {qos::shares(compiled.arbiter, all).at(number(lane)).least,
          static_cast<std::uint32_t>(std::ceil(qos::worst_wait(compiled.arbiter, lane, all).most))};
}

// `qos emit` may have been run with or without a snapshot, so both results are accepted.
std::vector<qos::Compiled> possible_tables(const Experiment& experiment) {
  std::vector<qos::Compiled> tables = {qos::draft(experiment.policy, {}).compiled};
  if (experiment.snapshot == nullptr) return tables;
  qos::Compiled informed =
      qos::draft(experiment.policy, {.snapshot = experiment.snapshot}).compiled;
  if (informed.lack_of_lanes) return tables;
  if (tables.front().lack_of_lanes) tables.clear();
  tables.push_back(std::move(informed));
  return tables;
}

}  // namespace

void promise_priority_turns(const Experiment& experiment, std::vector<Promise>& promises) {
  if (experiment.policy.fabric.high_table) return;
  for (const qos::Compiled& compiled : possible_tables(experiment)) {
    for (Promise& promise : promises) {
      if (!promise.high_priority) continue;
      const PriorityTurns these = turns_in(compiled, promise.sl);
      const PriorityTurns before = promise.turns.value_or(these);
      promise.turns = {std::min(before.share, these.share),
                       std::max(before.wait_bytes, these.wait_bytes)};
    }
  }
}

double most_to_ask_of(const Promise& promise) {
  // If it is paced any closer to its share, a class queues behind its own traffic.
  constexpr double kPartOfItsShare = 0.8;
  constexpr double kUsualPace = 0.01;
  return promise.turns ? std::max(kPartOfItsShare * promise.turns->share, kUsualPace) : 1;
}

}  // namespace ibwarden::verify
