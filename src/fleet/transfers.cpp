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

std::string disturbance_of(const verify::Rig& rig, const verify::Job& job, double link) {
  const verify::Phase& phase = job.phase;
  const auto other_traffic = [&](std::size_t adapter, const verify::Contribution& part,
                                 double own) {
    const double other = part.port_bits_per_second.value_or(0) - own;
    if (other <= 0.04 * std::max(link, own)) return std::string();
    return fmt::format("other traffic took {} at {}", text::format_bit_rate(other),
                       rig.adapters()[adapter].label());
  };
  double all = 0;
  for (std::size_t i = 0; i < job.senders.size(); ++i) {
    const verify::Party& sender = rig.adapters()[job.senders[i]];
    if (const double dry = phase.senders[i].flows.front().result.ran_dry / phase.measured();
        dry > 0.02) {
      return fmt::format("{} was short of CPU for up to {} of the time", sender.label(),
                         whole_percent(dry));
    }
    const double own = verify::bits_per_second_of(sender, phase, i);
    if (std::string other = other_traffic(job.senders[i], phase.senders[i], own); !other.empty())
      return other;
    all += own;
  }
  return other_traffic(job.receiver, phase.receiver, all);
}

class TransferRound {
 public:
  TransferRound(const Field& field, const Roster& roster, std::size_t turn)
      : field_(field),
        roster_(roster),
        marks_(class_of_transfers(field, turn)),
        is_model_(roster.rig().model()) {}

  // Flows to one receiver are one job.
  void add(const rounds::Trial& trial) {
    constexpr double kBitsInTheModel = 24e6 * 8;
    const double rate = rate_of(trial);
    const std::chrono::duration<double> window =
        is_model_ ? std::chrono::duration<double>(kBitsInTheModel / rate)
                  : field_.order.experiment.window.value_or(kWindowOfARound);
    traffic::FlowSpec spec = writes_for(marks_, rate, is_model_);
    spec.mtu = field_.mtu_of(trial);
    const std::size_t first = jobs_.size();
    for (const rounds::Flow& flow : trial.flows) {
      std::size_t job = first;
      while (job < jobs_.size() && jobs_[job].receiver != roster_.place_of(flow.receiver)) ++job;
      if (job == jobs_.size()) {
        jobs_.push_back({.receiver = roster_.place_of(flow.receiver),
                         .partition = roster_.partition_of(flow),
                         .phase = phase_lasting(window),
                         .meets_the_one_before = job != first});
      }
      seats_.emplace_back(job, jobs_[job].senders.size());
      jobs_[job].senders.push_back(roster_.place_of(flow.sender));
      jobs_[job].flows.push_back({{.spec = spec}});
    }
  }

  void run() { roster_.rig().run(jobs_); }

  // Call it for the trials in the order in which they were added.
  Attempt take(const rounds::Trial& trial) {
    Attempt attempt;
    for (std::size_t i = 0; i < trial.flows.size(); ++i) {
      const auto [job, sender] = seats_.at(taken_++);
      take_flow(jobs_[job], sender, rate_of(trial), attempt);
    }
    return attempt;
  }

 private:
  double rate_of(const rounds::Trial& trial) const {
    const double rate = field_.map.rate(trial.flows.front().there.front());
    return std::min(rate, field_.order.experiment.link_rate.value_or(rate));
  }

  void take_flow(const verify::Job& job, std::size_t index, double link, Attempt& attempt) const {
    Run& run = attempt.run;
    const bool has_figures = job.failure.empty();
    const verify::Party& sender = roster_.rig().adapters()[job.senders[index]];
    const double rate = has_figures ? verify::bits_per_second_of(sender, job.phase, index) : 0;
    run.rates.push_back(rate);
    attempt.bytes.push_back(has_figures ? bytes_written(job.phase, index) : 0);
    if (run.failure.empty()) run.failure = job.failure;
    if (!field_.order.experiment.link_rate && job.receiver != job.senders[index] &&
        rate > 1.1 * sender.port.bits_per_second) {
      run.failure = fmt::format("{} reported {}, more than its link can carry", sender.label(),
                                text::format_bit_rate(rate));
    }
    if (has_figures && run.disturbance.empty())
      run.disturbance = disturbance_of(roster_.rig(), job, link);
  }

  const Field& field_;
  const Roster& roster_;
  verify::Promise marks_;
  bool is_model_;
  std::vector<verify::Job> jobs_;
  std::vector<std::pair<std::size_t, std::size_t>> seats_;  // each flow's job, and place in that
  std::size_t taken_ = 0;
};

}  // namespace

std::vector<Attempt> run_transfers(const Field& field, const Roster& roster,
                                   const rounds::Round& round, std::size_t turn) {
  TransferRound transfers(field, roster, turn);
  for (const rounds::Trial& trial : round) transfers.add(trial);
  transfers.run();
  std::vector<Attempt> attempts;
  attempts.reserve(round.size());
  for (const rounds::Trial& trial : round) attempts.push_back(transfers.take(trial));
  return attempts;
}

double seconds_of_transfers(const Field& field) {
  const auto window = field.order.experiment.window.value_or(kWindowOfARound);
  return std::chrono::duration<double>(length_of(phase_lasting(window))).count();
}

}  // namespace ibwarden::fleet
