#include "metrics.hpp"

namespace ibwarden::monitor {
namespace {

using report::MetricType;
using HealthByPort = std::vector<std::pair<report::Labels, const LinkHealth*>>;

void write_bit_counts(report::Exposition& metrics, const HealthByPort& ports) {
  metrics.family("ibwarden_port_phy_received_bits_total", MetricType::counter,
                 "The bits that the port's physical layer has received.");
  for (const auto& [labels, health] : ports) {
    if (health->counts) metrics.sample(labels, health->counts->received);
  }
  metrics.family("ibwarden_port_phy_bit_errors_total", MetricType::counter,
                 "Received bits that were wrong, by stage: raw is before error correction, "
                 "effective is after it, and symbol is after retransmission too.");
  for (const auto& [labels, health] : ports) {
    for (const ErrorStage stage : kErrorStages) {
      if (!health->has_count_of(stage)) continue;
      metrics.sample(labels, {{"stage", to_string(stage)}}, health->counts.value().errors[stage]);
    }
  }
}

void write_last_drops(report::Exposition& metrics, const HealthByPort& ports) {
  metrics.family("ibwarden_port_last_drop_info", MetricType::gauge,
                 "Why the port's link last dropped, and whose receiver is to blame.");
  for (const auto& [labels, health] : ports) {
    const auto& drop = health->last_drop;
    if (!drop) continue;
    metrics.sample(labels,
                   {{"reason", describe_drop_reason(drop->reason)},
                    {"peer_reason", describe_drop_reason(drop->far_reason)},
                    {"blame", to_string(drop->blame)}},
                   1);
  }
}

}  // namespace

void write_link_health(report::Exposition& metrics, const Snapshot& snapshot, PortMetrics which) {
  if (which == PortMetrics::none || snapshot.link_health.empty()) return;
  HealthByPort ports;
  for (const auto& [port, health] : snapshot.link_health)
    ports.emplace_back(port_labels(snapshot.fabric, port), &health);
  metrics.family("ibwarden_port_bit_error_rate", MetricType::gauge,
                 "The port's bit error rate since its counters were cleared.");
  for (const auto& [labels, health] : ports) {
    for (const ErrorStage stage : kErrorStages) {
      if (const auto rate = health->rate_of(stage))
        metrics.sample(labels, {{"stage", to_string(stage)}}, *rate);
    }
  }
  metrics.family("ibwarden_port_module_temperature_celsius", MetricType::gauge,
                 "The temperature of the port's module.");
  for (const auto& [labels, health] : ports) {
    if (health->celsius) metrics.sample(labels, *health->celsius);
  }
  metrics.family("ibwarden_port_link_health_timestamp_seconds", MetricType::gauge,
                 "When the port's link health was read. Ports are read in turn.");
  for (const auto& [labels, health] : ports) metrics.sample(labels, health->read_at_ms / 1000);
  write_last_drops(metrics, ports);
  if (which == PortMetrics::all) write_bit_counts(metrics, ports);
}

}  // namespace ibwarden::monitor
