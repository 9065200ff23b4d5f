#include <algorithm>
#include <bit>

#include "ibwarden/verify/conductor.hpp"
#include "round_runners.hpp"
#include "wording.hpp"

namespace ibwarden::fleet {
namespace {

constexpr unsigned kTransferIntervals = 10;

verify::Phase phase_lasting(std::chrono::duration<double> measured) {
  const auto whole = std::chrono::round<std::chrono::nanoseconds>(measured);
  return {
      .interval = whole / kTransferIntervals, .intervals = kTransferIntervals, .lead = whole / 5};
}

// Under a policy, the classes with shares take turns, from the largest. On RoCE only a lossless one
// may flood a switch.
verify::Promise class_of_transfers(const Field& field, std::size_t turn) {
  if (field.promises.empty()) return {.sl = field.order.sl, .dscp = field.order.dscp};
  std::vector<verify::Promise> bulk = field.promises;
  std::erase_if(bulk, [](const verify::Promise& promise) { return !promise.share; });
  const auto& roce = field.order.experiment.policy.roce;
  const auto is_lossy = [&](const verify::Promise& promise) {
    return roce && std::ranges::count(roce->lossless, promise.sl) == 0;
  };
  if (field.site.snapshot == nullptr && !std::ranges::all_of(bulk, is_lossy))
    std::erase_if(bulk, is_lossy);
  std::ranges::stable_sort(bulk, std::greater(), &verify::Promise::share);
  return bulk[turn % bulk.size()];
}

// A message takes 2 ms or less, so that an interval counts many. The model needs no deep queues,
// since nothing there is ever late.
traffic::FlowSpec writes_for(const verify::Promise& marks, double bits_per_second, bool is_model) {
  constexpr std::uint8_t kFourSeconds = 20;
  const auto within = [](double wish, double least, double most) {
    return std::bit_floor(static_cast<std::uint32_t>(std::clamp(wish, least, most)));
  };
  const double bytes = bits_per_second / 8;
  const std::uint32_t size = is_model ? 16384 : within(bytes * 0.002, 4096, 65536);
  const std::uint32_t depth = is_model ? 32 : within(bytes * 0.015 / size, 16, 256);
  const std::uint32_t chain = is_model ? 1 : within(bytes * 0.0002 / size, 1, depth / 8.0);
  return {.size = size,
          .queue_pairs = 4,
          .depth = depth,
          .chain = chain,
          .signal_every = chain,
          .sl = marks.sl,
          .traffic_class = static_cast<std::uint8_t>(marks.dscp.value_or(0) << 2),
          .ack_timeout = kFourSeconds};
}

std::string disturbance_of(const verify::Party& sender, const verify::Party& receiver,
                           const verify::Phase& phase, double own, double link) {
  const verify::Contribution& sent = phase.senders.front();
  if (const double dry = sent.flows.front().result.ran_dry / phase.measured(); dry > 0.02) {
    return fmt::format("{} was short of CPU for up to {} of the time", sender.label(),
                       whole_percent(dry));
  }
  for (const auto& [party, part] : {std::pair(&sender, &sent), {&receiver, &phase.receiver}}) {
    if (part->port_bits_per_second.value_or(0) - own <= 0.04 * link) continue;
    return fmt::format("other traffic took {} at {}",
                       text::format_bit_rate(part->port_bits_per_second.value_or(0) - own),
                       party->label());
  }
  return "";
}

void take_transfer(const Roster& roster, const verify::Job& job, double link, bool is_given,
                   Attempt& attempt) {
  Run& run = attempt.run;
  if (run.failure.empty()) run.failure = job.failure;
  const bool has_figures = job.failure.empty();
  const verify::Party& sender = roster.rig().adapters()[job.senders.front()];
  run.rates.push_back(has_figures ? verify::bits_per_second_of(sender, job.phase) : 0);
  attempt.bytes.push_back(has_figures ? bytes_written(job.phase, 0) : 0);
  if (!is_given && job.receiver != job.senders.front() &&
      run.rates.back() > 1.1 * sender.port.bits_per_second) {
    run.failure = fmt::format("{} reported {}, more than its link can carry", sender.label(),
                              text::format_bit_rate(run.rates.back()));
  }
  if (!has_figures || !run.disturbance.empty()) return;
  run.disturbance = disturbance_of(sender, roster.rig().adapters()[job.receiver], job.phase,
                                   run.rates.back(), link);
}

}  // namespace

std::vector<Attempt> run_transfers(const Field& field, const Roster& roster,
                                   const rounds::Round& round, std::size_t turn) {
  constexpr double kBitsInTheModel = 24e6 * 8;
  const bool is_model = roster.rig().model().has_value();
  const verify::Experiment& experiment = field.order.experiment;
  const verify::Promise marks = class_of_transfers(field, turn);
  const auto rate_of = [&](const rounds::Trial& trial) {
    return experiment.link_rate.value_or(field.map.rate(trial.flows.front().there.front()));
  };
  std::vector<verify::Job> jobs;
  for (const rounds::Trial& trial : round) {
    const double rate = rate_of(trial);
    const std::chrono::duration<double> window =
        is_model ? std::chrono::duration<double>(kBitsInTheModel / rate)
                 : experiment.window.value_or(kWindowOfARound);
    for (const rounds::Flow& flow : trial.flows) {
      jobs.push_back({.senders = {roster.place_of(flow.sender)},
                      .receiver = roster.place_of(flow.receiver),
                      .partition = roster.partition_of(flow),
                      .flows = {{{.spec = writes_for(marks, rate, is_model)}}},
                      .phase = phase_lasting(window),
                      .meets_the_one_before = &flow != trial.flows.data()});
    }
  }
  roster.rig().run(jobs);
  std::vector<Attempt> attempts;
  auto job = jobs.begin();
  for (const rounds::Trial& trial : round) {
    Attempt& attempt = attempts.emplace_back();
    for (std::size_t i = 0; i < trial.flows.size(); ++i)
      take_transfer(roster, *job++, rate_of(trial), experiment.link_rate.has_value(), attempt);
  }
  return attempts;
}

double seconds_of_transfers(const Field& field) {
  const auto window = field.order.experiment.window.value_or(kWindowOfARound);
  return std::chrono::duration<double>(length_of(phase_lasting(window))).count();
}

}  // namespace ibwarden::fleet
