#include "readings.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "ibwarden/verify/judge.hpp"

namespace ibwarden::verify {
namespace {

// The address, key and length that start every RDMA request.
constexpr double kRdmaHeader = 16;

double written_with_headers(const FlowRecord& flow, double bytes, unsigned framing) {
  const double packets = std::ceil(static_cast<double>(flow.spec.size) / flow.spec.mtu);
  return bytes + bytes / flow.spec.size * (packets * framing + kRdmaHeader);
}

double read_requests(const FlowRecord& flow, unsigned framing) {
  return static_cast<double>(flow.result.bytes_read) / flow.spec.size * (framing + kRdmaHeader);
}

double bytes_sent(const Contribution& sender, unsigned framing) {
  double bytes = 0;
  for (const FlowRecord& flow : sender.flows) {
    bytes += written_with_headers(flow, static_cast<double>(bytes_in(flow)), framing) +
             read_requests(flow, framing);
  }
  for (const ProbeRecord& probe : sender.probes) {
    bytes += static_cast<double>(probe.result.round_trips.count() - probe.result.unanswered) *
             (framing + kRdmaHeader);
  }
  return bytes;
}

// Student's t for 95% on both sides.
double critical_value(std::size_t samples) {
  constexpr std::array kByFreedom = {12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26};
  return kByFreedom.at(std::min(samples - 2, kByFreedom.size() - 1));
}

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace

double bits_per_second_of(const Party& sender, const Phase& phase, std::size_t index) {
  return bytes_sent(phase.senders.at(index), traffic::framing_of(sender.port).on_wire) * 8 /
         phase.measured().count();
}

bool is_starved(Estimate got, double promised) {
  // A class with a smaller share may complete no message in a short window.
  constexpr double kLeastMeasurable = 0.01;
  return promised >= kLeastMeasurable && got.value + got.margin < promised / 10;
}

Classes classes_with_shares(const Record& record) {
  Classes classes;
  for (std::size_t i = 0; i < record.promises.size(); ++i) {
    if (record.promises[i].share) classes.push_back(i);
  }
  return classes;
}

Readings::Readings(const Record& record, const Phase& phase) : record_(record), phase_(phase) {
  const double seconds = phase.measured().count();
  for (std::size_t i = 0; i < phase.senders.size(); ++i) {
    const traffic::Framing framing = traffic::framing_of(record.senders[i].port);
    total_ += sent_.emplace_back(bytes_sent(phase.senders[i], framing.on_wire) * 8 / seconds);
    counted_.push_back(bytes_sent(phase.senders[i], framing.counted) * 8 / seconds);
  }
}

std::vector<double> Readings::bytes_of(std::size_t promise, Sender sender) const {
  std::vector<double> bytes(phase_.intervals);
  for (std::size_t i = 0; i < phase_.senders.size(); ++i) {
    const FlowRecord* sent = sender.value_or(i) == i ? flow(i, promise) : nullptr;
    if (sent == nullptr) continue;
    const unsigned framing = traffic::framing_of(record_.senders[i].port).on_wire;
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      bytes[at] +=
          written_with_headers(*sent, static_cast<double>(sent->result.bytes[at]), framing) +
          read_requests(*sent, framing) / phase_.intervals;
    }
  }
  return bytes;
}

double Readings::bits_per_second(std::size_t promise, Sender sender) const {
  return sum_of(bytes_of(promise, sender)) * 8 / phase_.measured().count();
}

// A ratio of totals, with the variance that its intervals show about that ratio.
Estimate Readings::share(std::size_t promise, const Classes& among, Sender sender) const {
  std::vector<double> shared(phase_.intervals);
  for (const std::size_t each : among) {
    std::ranges::transform(shared, bytes_of(each, sender), shared.begin(), std::plus());
  }
  const double whole = sum_of(shared);
  if (whole == 0) return {0, 1};
  const std::vector<double> own = bytes_of(promise, sender);
  const double ratio = sum_of(own) / whole;
  double squares = 0;
  for (std::size_t at = 0; at < shared.size(); ++at) {
    squares += std::pow(own[at] - ratio * shared[at], 2);
  }
  const auto count = static_cast<double>(shared.size());
  return {ratio, critical_value(shared.size()) * std::sqrt(squares * count / (count - 1)) / whole};
}

Estimate Readings::share(std::size_t promise) const {
  return share(promise, classes_with_shares(record_));
}

bool Readings::is_symmetric() const {
  return std::ranges::all_of(phase_.senders, [&](const Contribution& sender) {
    return std::ranges::equal(sender.flows, phase_.senders.front().flows, {}, &FlowRecord::promise,
                              &FlowRecord::promise);
  });
}

traffic::Histogram Readings::round_trips(std::size_t promise) const {
  traffic::Histogram all;
  for (std::size_t i = 0; i < phase_.senders.size(); ++i) {
    if (const auto* result = probe(i, promise)) all.merge(result->round_trips);
  }
  return all;
}

const FlowRecord* Readings::flow(std::size_t sender, std::size_t promise) const {
  const std::vector<FlowRecord>& flows = phase_.senders[sender].flows;
  const auto found = std::ranges::find(flows, promise, &FlowRecord::promise);
  return found != flows.end() ? &*found : nullptr;
}

const traffic::ProbeResult* Readings::probe(std::size_t sender, std::size_t promise,
                                            bool to_victim) const {
  for (const ProbeRecord& one : phase_.senders[sender].probes) {
    if (one.promise == promise && one.to_victim == to_victim) return &one.result;
  }
  return nullptr;
}

std::optional<Readings::Stranger> Readings::other_traffic() const {
  std::optional<Stranger> most;
  const auto compare = [&](const Party& party, std::optional<double> seen, double ours) {
    // A counter that missed our own traffic is stuck at its limit, or counts something else.
    if (!seen || *seen < 0.8 * ours) return;
    if (!most || *seen - ours > most->bits_per_second) most = {party.label(), *seen - ours};
  };
  compare(record_.receiver, phase_.receiver.port_bits_per_second, sum_of(counted_));
  // With several senders, what one of them sends elsewhere does not pass the bottleneck.
  if (record_.bottleneck.kind == Bottleneck::Kind::sender) {
    compare(record_.senders.front(), phase_.senders.front().port_bits_per_second, sum_of(counted_));
  }
  return most;
}

std::optional<std::string> Readings::failure(bool of_dead_flows_too) const {
  for (std::size_t i = 0; i < phase_.senders.size(); ++i) {
    const auto describe = [&](const auto& part) {
      return fmt::format("{} from {}: {}", record_.promises[part.promise].name,
                         record_.senders[i].label(), part.result.failure);
    };
    for (const FlowRecord& flow : phase_.senders[i].flows) {
      if (!flow.result.failure.empty() && (of_dead_flows_too || bytes_in(flow) != 0)) {
        return describe(flow);
      }
    }
    for (const ProbeRecord& probe : phase_.senders[i].probes) {
      if (probe.to_victim || probe.result.failure.empty()) continue;
      if (of_dead_flows_too || was_answered(probe)) return describe(probe);
    }
  }
  return std::nullopt;
}

std::uint64_t bytes_in(const FlowRecord& flow) {
  return std::accumulate(flow.result.bytes.begin(), flow.result.bytes.end(), std::uint64_t{0});
}

bool was_answered(const ProbeRecord& probe) {
  return probe.result.round_trips.count() > probe.result.unanswered;
}

std::vector<DeadClass> dead_classes(const Record& record) {
  std::vector<DeadClass> dead;
  for (const Phase& phase : record.phases) {
    for (std::size_t i = 0; phase.kind == PhaseKind::alone && i < phase.senders.size(); ++i) {
      const Contribution& sender = phase.senders[i];
      // A sender that was stopped for the whole window sent no probe, so it shows no dead class.
      const auto waited_in_vain = [&](const ProbeRecord& probe) {
        return probe.promise == phase.subject && !probe.to_victim && !was_answered(probe) &&
               (probe.result.unanswered != 0 || !probe.result.failure.empty());
      };
      if (std::ranges::none_of(sender.flows, bytes_in) &&
          std::ranges::any_of(sender.probes, waited_in_vain)) {
        dead.push_back({phase.subject, i});
      }
    }
  }
  return dead;
}

std::string percent(double part) { return fmt::format("{:.1f}%", 100 * part); }

}  // namespace ibwarden::verify
