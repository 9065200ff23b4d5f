#include "ibwarden/verify/conductor.hpp"

#include <algorithm>

#include "bottleneck.hpp"
#include "design.hpp"
#include "paths.hpp"
#include "readings.hpp"

namespace ibwarden::verify {
namespace {

// A window is as long as it takes to pass enough packets for the judge's confidence test.
double model_timescale(const Record& record, std::chrono::duration<double> usual) {
  constexpr double kBytesOfEachSender = 45e6;
  const double bytes =
      kBytesOfEachSender * std::max<double>(static_cast<double>(record.senders.size()), 2);
  // The model moves what the ports can, whatever --link-rate says.
  const double rate = record.bottleneck.rate_was_given ? record.receiver.port.bits_per_second
                                                       : record.bottleneck.bits_per_second;
  return std::min(bytes * 8 / rate / usual.count(), 1.0);
}

void require_an_idle_victim(const Record& record) {
  if (!record.victim) return;
  const auto is_victim = [&](const Party& party) { return party.same_port_as(*record.victim); };
  if (!is_victim(record.receiver) && std::ranges::none_of(record.senders, is_victim)) return;
  throw Error(
      record.victim->label() +
          " cannot be the --victim-receiver, because it is already a sender or the receiver",
      "name an idle host, preferably on the receiver's switch");
}

void require_traffic(const Record& record, const Phase& pilot, std::size_t sender) {
  if (std::ranges::any_of(pilot.senders[sender].probes, was_answered)) return;
  std::string failure;
  for (const FlowRecord& flow : pilot.senders[sender].flows) {
    if (bytes_in(flow) != 0) return;
    failure = flow.result.failure;
  }
  throw Error(fmt::format("nothing that {} sent reached {}{}", record.senders[sender].label(),
                          record.receiver.label(), failure.empty() ? "" : ": " + failure),
              record.receiver.port.gid_index
                  ? "check that --gid-index picks addresses that reach each other; --sl-sweep "
                    "tries every SL"
                  : "check that both are in one subnet and partition; --sl-sweep tries every SL");
}

void learn_from(const Record& record, const Readings& readings, Conditions& conditions) {
  const Phase& phase = readings.phase();
  if (phase.kind == PhaseKind::pilot) {
    for (std::size_t i = 0; i < phase.senders.size(); ++i) require_traffic(record, phase, i);
    const auto has_moved = [](const Contribution& sender) {
      return std::ranges::any_of(sender.flows, bytes_in);
    };
    if (std::ranges::any_of(phase.senders, has_moved)) {
      conditions.rate = working_rate(conditions.rate, readings.bits_per_second());
    }
  } else if (phase.kind == PhaseKind::solo) {
    conditions.solo_rates[phase.subject] = readings.bits_per_second();
  } else if (phase.kind == PhaseKind::together) {
    conditions.joint_rate = readings.bits_per_second();
  }
}

// Whether it makes sense to run the next phase after this one.
bool carries_on(Record& record, const Readings& readings) {
  const Phase& phase = readings.phase();
  if (phase.kind == PhaseKind::pilot || phase.kind == PhaseKind::sl_sweep) return true;
  // A class that carries nothing fails its QPs in the end. That is a finding, not a mishap.
  const bool any_dead = !dead_classes(record).empty();
  const bool finds_dead = phase.kind == PhaseKind::idle || phase.kind == PhaseKind::alone;
  if (const auto failure = readings.failure(!finds_dead); failure && !any_dead) {
    record.interruption = fmt::format("in phase '{}', {}", readings.name(), *failure);
    return false;
  }
  const bool last_alone =
      phase.kind == PhaseKind::alone && phase.subject + 1 == record.promises.size();
  return !(any_dead && last_alone);
}

}  // namespace

struct Conductor::State {
  Experiment experiment;
  Record record;
  Conditions conditions;
  std::vector<Phase> phases;
  bool has_stopped = false;
};

Conductor::Conductor(Experiment experiment, Record record, Clocking clocking) {
  experiment.senders.resize(record.senders.size());
  record.bottleneck = find_bottleneck(record.senders, record.receiver, experiment.snapshot,
                                      experiment.link_rate, levels_of(record.promises));
  require_an_idle_victim(record);
  if (experiment.snapshot != nullptr) record.paths = paths_of(record, *experiment.snapshot);
  // An adapter holds its own traffic back. Only a switch must drop it.
  if (record.receiver.port.ethernet && record.bottleneck.kind != Bottleneck::Kind::sender) {
    mark_lossy_classes(experiment.policy, record.promises);
  }
  Conditions conditions = {
      .rate = record.bottleneck.bits_per_second,
      .timescale = clocking == Clocking::model ? model_timescale(record, kUsualWindow) : 1,
      .solo_rates = std::vector<double>(record.senders.size())};
  std::vector<Phase> phases =
      phases_of(record.promises, record.senders.size(), experiment.window, conditions.timescale);
  state_ = std::make_unique<State>(
      State{std::move(experiment), std::move(record), std::move(conditions), std::move(phases)});
}

Conductor::Conductor(Conductor&&) noexcept = default;
Conductor::~Conductor() = default;

const Phase* Conductor::next() const {
  const std::size_t done = state_->record.phases.size();
  return state_->has_stopped || done == phase_count() ? nullptr : &state_->phases[done];
}

std::size_t Conductor::phase_count() const { return state_->phases.size(); }

Traffic Conductor::flows() const {
  return flows_of(state_->experiment, state_->record.promises, *next(), state_->conditions);
}

void Conductor::take(Phase phase) {
  Record& record = state_->record;
  const Readings readings(record, record.phases.emplace_back(std::move(phase)));
  learn_from(record, readings, state_->conditions);
  state_->has_stopped = !carries_on(record, readings);
}

void Conductor::interrupt(std::string why) {
  state_->record.interruption = std::move(why);
  state_->has_stopped = true;
}

const Record& Conductor::record() const { return state_->record; }

Record Conductor::finish() && { return std::move(state_->record); }

Record new_record(const Experiment& experiment, std::vector<Promise> promises) {
  return {os::timestamp(),        experiment.version,  experiment.policy.file,
          experiment.policy_text, std::move(promises), experiment.tolerance};
}

}  // namespace ibwarden::verify
