#include <algorithm>

#include "bottleneck.hpp"
#include "ibwarden/text/units.hpp"
#include "paths.hpp"
#include "readings.hpp"
#include "testbed.hpp"

namespace ibwarden::verify {
namespace {

class Run {
 public:
  Run(const Experiment& experiment, Testbed& testbed, const Log& log)
      : experiment_(experiment),
        testbed_(testbed),
        log_(log),
        record_{os::timestamp(),        experiment.version,      experiment.policy.file,
                experiment.policy_text, promises_of(experiment), experiment.tolerance} {}

  Record perform() {
    open();
    const std::vector<Phase> phases = phases_of(record_.promises, record_.senders.size(),
                                                experiment_.window, conditions_.timescale);
    try {
      for (Phase phase : phases) {
        log_(fmt::format("phase {} of {}: {}", record_.phases.size() + 1, phases.size(),
                         name_of(phase, record_.promises)));
        testbed_.run(flows_of(experiment_, record_.promises, phase, conditions_), record_, phase);
        record_.phases.push_back(std::move(phase));
        const Readings readings(record_, record_.phases.back());
        learn_from(readings);
        if (!carries_on(readings)) break;
      }
    } catch (const traffic::Fault& fault) {
      record_.interruption = fault.what();
    }
    return std::move(record_);
  }

 private:
  void open() {
    testbed_.open(record_);
    record_.bottleneck = find_bottleneck(record_.senders, record_.receiver, experiment_.snapshot,
                                         experiment_.link_rate);
    require_an_idle_victim();
    if (experiment_.snapshot != nullptr) record_.paths = paths_of(record_, *experiment_.snapshot);
    // An adapter holds its own traffic back. Only a switch must drop it.
    if (record_.receiver.port.ethernet && record_.bottleneck.kind != Bottleneck::Kind::sender) {
      mark_lossy_classes(experiment_.policy, record_.promises);
    }
    conditions_ = {.rate = record_.bottleneck.bits_per_second,
                   .timescale = testbed_.timescale(record_),
                   .solo_rates = std::vector<double>(record_.senders.size())};
  }

  void require_an_idle_victim() const {
    if (!record_.victim) return;
    const auto is_victim = [&](const Party& party) { return party.same_port_as(*record_.victim); };
    if (!is_victim(record_.receiver) && std::ranges::none_of(record_.senders, is_victim)) return;
    throw Error(record_.victim->label() + " cannot be the victim, since it has another part",
                "name an idle host, at best on the receiver's switch");
  }

  void learn_from(const Readings& readings) {
    const Phase& phase = readings.phase();
    if (phase.kind == PhaseKind::pilot) {
      for (std::size_t i = 0; i < phase.senders.size(); ++i) require_traffic(phase, i);
      const auto has_moved = [](const Contribution& sender) {
        return std::ranges::any_of(sender.flows, bytes_in);
      };
      if (std::ranges::any_of(phase.senders, has_moved)) {
        conditions_.rate = working_rate(conditions_.rate, readings.bits_per_second());
      }
    } else if (phase.kind == PhaseKind::solo) {
      conditions_.solo_rates[phase.subject] = readings.bits_per_second();
    } else if (phase.kind == PhaseKind::together) {
      conditions_.joint_rate = readings.bits_per_second();
    }
  }

  // Whether the phase just run leaves any sense in the next.
  bool carries_on(const Readings& readings) {
    const Phase& phase = readings.phase();
    if (phase.kind == PhaseKind::pilot || phase.kind == PhaseKind::sl_sweep) return true;
    // A class that carries nothing fails its QPs in the end. That is a finding, not a mishap.
    const bool any_dead = !dead_classes(record_).empty();
    const bool finds_dead = phase.kind == PhaseKind::idle || phase.kind == PhaseKind::alone;
    if (const auto failure = readings.failure(!finds_dead); failure && !any_dead) {
      throw traffic::Fault(fmt::format("in phase '{}', {}", readings.name(), *failure), "");
    }
    const bool last_alone =
        phase.kind == PhaseKind::alone && phase.subject + 1 == record_.promises.size();
    return !(any_dead && last_alone);
  }

  void require_traffic(const Phase& pilot, std::size_t sender) const {
    if (std::ranges::any_of(pilot.senders[sender].probes, was_answered)) return;
    std::string failure;
    for (const FlowRecord& flow : pilot.senders[sender].flows) {
      if (bytes_in(flow) != 0) return;
      failure = flow.result.failure;
    }
    throw Error(fmt::format("nothing that {} sent reached {}{}", record_.senders[sender].label(),
                            record_.receiver.label(), failure.empty() ? "" : ": " + failure),
                record_.receiver.port.gid_index
                    ? "check that --gid-index picks addresses that reach each other; --sl-sweep "
                      "tries every SL"
                    : "check that both are in one subnet and partition; --sl-sweep tries every SL");
  }

  const Experiment& experiment_;
  Testbed& testbed_;
  const Log& log_;
  Record record_;
  Conditions conditions_;
};

}  // namespace

Record conduct(const Experiment& experiment, Testbed& testbed, const Log& log) {
  return Run(experiment, testbed, log).perform();
}

}  // namespace ibwarden::verify
