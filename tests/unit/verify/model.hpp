#pragma once

#include "design.hpp"

namespace ibwarden::verify {

inline constexpr std::string_view kFourClasses = R"(classes:
  - {name: control, sl: 3, priority: high, max_latency: 10us}
  - {name: gpu, sl: 1, share: 60%}
  - {name: storage, sl: 2, share: 30%}
  - {name: bulk, sl: 0, share: 10%, default: true})";

inline Experiment experiment_with(std::string_view policy) {
  return {.policy = qos::parse_policy("policy", policy), .senders = {{"a"}}, .receiver = {"b"}};
}

// What a run would record on a 100 Gb/s port that behaves as these say.
struct PortModel {
  std::vector<double> weights;  // by class; with none, each QP gets the same
  std::chrono::nanoseconds high_priority_latency{3000};
  double utilisation = 0.99;
  std::chrono::nanoseconds queueing{4000};  // the round trip of a class that is loaded
  bool lossy = false;                       // RoCE, on which the policy says what is lossless

  Record run(std::string_view policy = kFourClasses) const {
    const Experiment experiment = experiment_with(policy);
    const auto party = [](const char* host) {
      return Party{host, host, "", {.device = "mlx5_0", .mtu = 4096}};
    };
    Record record = {.promises = promises_of(experiment),
                     .tolerance = 0.05,
                     .senders = {party("a")},
                     .receiver = party("b"),
                     .bottleneck = {.name = "a", .bits_per_second = kRate}};
    if (lossy) {
      record.senders[0].port.ethernet = record.receiver.port.ethernet = true;
      mark_lossy_classes(experiment.policy, record.promises);
    }
    record.phases = phases_of(record.promises, 1, {});
    const Conditions conditions = {.rate = kRate, .solo_rates = {0}, .joint_rate = kRate};
    for (Phase& phase : record.phases) {
      const Traffic traffic = flows_of(experiment, record.promises, phase, conditions);
      phase.senders = {contribution(record.promises, phase, traffic.at(0))};
    }
    return record;
  }

  Contribution contribution(const std::vector<Promise>& promises, const Phase& phase,
                            const std::vector<PlannedFlow>& flows) const {
    double claims = 0;
    double left = kRate / 8 * utilisation;
    for (const PlannedFlow& flow : flows) {
      claims += claim_of(flow);
      left -= flow.is_probe ? 0 : flow.messages_per_second * flow.spec.size;
    }
    Contribution sender;
    for (PlannedFlow flow : flows) {
      if (flow.is_probe) {
        const bool waits =
            weights.empty() || phase.kind != PhaseKind::alone || phase.subject == flow.promise;
        const auto shared = waits ? queueing : kIdle;
        const auto loaded = promises[flow.promise].high_priority ? high_priority_latency : shared;
        sender.probes.emplace_back(ProbeRecord{flow.promise})
            .result.round_trips.record(claims != 0 ? loaded : kIdle, 1000);
        continue;
      }
      const double bytes_per_second = flow.messages_per_second != 0
                                          ? flow.messages_per_second * flow.spec.size
                                          : left * claim_of(flow) / claims;
      const auto bytes =
          static_cast<std::uint64_t>(bytes_per_second * phase.measured().count() / phase.intervals);
      flow.spec.mtu = 4096;
      sender.flows.push_back({flow.promise,
                              flow.spec,
                              flow.messages_per_second,
                              {std::vector(phase.intervals, bytes)}});
    }
    return sender;
  }

  double claim_of(const PlannedFlow& flow) const {
    if (flow.messages_per_second != 0) return 0;
    return weights.empty() ? flow.spec.queue_pairs : weights.at(flow.promise);
  }

  static constexpr double kRate = 100e9;
  static constexpr std::chrono::nanoseconds kIdle{2000};
};

}  // namespace ibwarden::verify
