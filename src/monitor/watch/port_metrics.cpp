#include "cable_counters.hpp"
#include "ibwarden/audit/activity.hpp"
#include "metrics.hpp"

namespace ibwarden::monitor {
namespace {

// Traffic first.
std::vector<CounterFacts> metered_counters() {
  std::vector<CounterFacts> metered;
  for (const Counter counter : all_counters_with_optional()) {
    if (!facts_of(counter).metric.empty()) metered.push_back(facts_of(counter));
  }
  std::ranges::stable_sort(metered, {}, [](const CounterFacts& facts) {
    return std::min(facts.kind, CounterKind::cable_error);
  });
  return metered;
}

struct MeteredPort {
  report::Labels labels;
  LinkRate rate;
  const PortCounters* counters;
  std::optional<audit::PortActivity> activity;
  bool retransmits;  // so an uncorrectable block loses no data
};

std::vector<MeteredPort> metered_ports(const Snapshot& snapshot, const audit::Activity* activity) {
  const Fabric& fabric = snapshot.fabric;
  std::vector<MeteredPort> ports;
  ports.reserve(snapshot.counters->size());
  for (const auto& [ref, counters] : *snapshot.counters) {
    const auto peer = fabric.port(ref).peer;
    const LinkHealth* health = link_health_at(snapshot, ref);
    ports.push_back({port_labels(fabric, ref), peer ? fabric.link_at(ref).rate : LinkRate(),
                     &counters, activity != nullptr ? activity->at(ref) : std::nullopt,
                     health != nullptr && health->retransmits()});
  }
  return ports;
}

void write_counter(report::Exposition& metrics, const CounterFacts& facts,
                   const std::vector<MeteredPort>& ports) {
  const bool words = facts.kind == CounterKind::words;
  metrics.family(
      fmt::format("ibwarden_port_{}_total", facts.metric), report::MetricType::counter,
      fmt::format("The port's {}{}.", name_of(facts.counter), words ? ", in bytes" : ""));
  for (const MeteredPort& port : ports) {
    const auto value = port.counters->get(facts.counter);
    if (!value) continue;
    if (words && *value > UINT64_MAX / kBytesInWord) {
      metrics.sample(port.labels, static_cast<double>(*value) * kBytesInWord);
    } else {
      metrics.sample(port.labels, *value * (words ? kBytesInWord : 1));
    }
  }
}

void write_saturation(report::Exposition& metrics, const std::vector<MeteredPort>& ports) {
  metrics.family("ibwarden_port_counter_saturated", report::MetricType::gauge,
                 "1 for a counter that has stopped at its largest value, and so hides any rise.");
  const std::vector<CounterFacts> metered = metered_counters();
  for (const MeteredPort& port : ports) {
    for (const CounterFacts& facts : metered) {
      if (!port.counters->saturated(facts.counter)) continue;
      metrics.sample(port.labels, {{"counter", facts.metric}}, 1);
    }
  }
}

// Gives nothing unless the exact increase of each of the port's cable-error counters is known.
std::optional<double> cable_errors_per_second(const audit::PortActivity& activity,
                                              bool retransmits) {
  double sum = 0;
  for (const Counter counter : all_counters_with_optional()) {
    if (!blames_cable(counter, retransmits)) continue;
    if (facts_of(counter).is_optional() && !activity.change(counter)) continue;
    const auto rate = activity.per_second(counter);
    if (!rate) return std::nullopt;
    sum += *rate;
  }
  return sum;
}

void write_rates(report::Exposition& metrics, const std::vector<MeteredPort>& ports) {
  metrics.family("ibwarden_port_capacity_bytes_per_second", report::MetricType::gauge,
                 "The data rate of the port's link, in each direction.");
  for (const MeteredPort& port : ports) {
    if (!port.rate.known()) continue;
    metrics.sample(port.labels, static_cast<std::uint64_t>(port.rate.bits_per_second() / 8));
  }
  for (const auto& [counter, name] : {std::pair(Counter::transmit_data, "transmit"),
                                      std::pair(Counter::receive_data, "receive")}) {
    metrics.family(fmt::format("ibwarden_port_{}_bytes_per_second", name),
                   report::MetricType::gauge,
                   fmt::format("The rate of {} between the last two sweeps.", name_of(counter)));
    for (const MeteredPort& port : ports) {
      const auto bits = port.activity ? port.activity->bits_per_second(counter) : std::nullopt;
      if (bits) metrics.sample(port.labels, static_cast<std::uint64_t>(std::min(*bits / 8, 1e18)));
    }
  }
  metrics.family(
      "ibwarden_port_cable_errors_per_second", report::MetricType::gauge,
      "The rate of errors that the port's own cable causes, between the last two sweeps.");
  for (const MeteredPort& port : ports) {
    const auto rate =
        port.activity ? cable_errors_per_second(*port.activity, port.retransmits) : std::nullopt;
    if (rate) metrics.sample(port.labels, *rate);
  }
}

}  // namespace

report::Labels port_labels(const Fabric& fabric, PortRef port) {
  const auto peer = fabric.port(port).peer;
  return {{"node", fabric.node(port.node).name()},
          {"guid", guid_label(fabric, port.node)},
          {"port", to_string(port.port)},
          {"peer", peer ? fabric.node(peer->node).name() : ""},
          {"peer_port", peer ? to_string(peer->port) : ""}};
}

void write_ports(report::Exposition& metrics, const Reading& now, const Reading* previous,
                 PortMetrics which) {
  if (which == PortMetrics::none || !now.snapshot->counters) return;
  std::optional<audit::Activity> activity;
  if (previous != nullptr)
    activity.emplace(*previous->snapshot, *now.snapshot, now.since(*previous));
  const std::vector<MeteredPort> ports =
      metered_ports(*now.snapshot, activity ? &*activity : nullptr);
  for (const CounterFacts& facts : metered_counters()) {
    if (facts.is_main_metric || which == PortMetrics::all) write_counter(metrics, facts, ports);
  }
  write_saturation(metrics, ports);
  write_rates(metrics, ports);
}

}  // namespace ibwarden::monitor
