#include "health/receivers.hpp"

#include <span>

#include "ibwarden/audit/activity.hpp"

namespace ibwarden::audit {
namespace {

EarlierHealth health_in_baseline(const Snapshot& snapshot, const Snapshot& baseline) {
  EarlierHealth earlier;
  const Activity counterparts(baseline, snapshot, Seconds());
  for (const auto& [port, health] : snapshot.link_health) {
    const LinkHealth* then = link_health_at(baseline, counterparts.earlier(port));
    if (then != nullptr) earlier[port] = {*then};
  }
  return earlier;
}

std::optional<MeasuredRate> lifetime_rate(const LinkHealth& health, ErrorStage stage) {
  const auto rate = health.rate_of(stage);
  if (!rate) return std::nullopt;
  MeasuredRate measured{*rate};
  if (health.has_count_of(stage)) measured.errors = health.counts.value().errors[stage];
  return measured;
}

// The worst rate that is a fault, or else the latest. Errors from before a period are ignored only
// if that period is long enough. Raw errors occur all the time, so their latest period is enough.
std::optional<MeasuredRate> rate_to_judge(const LinkHealth& health,
                                          std::span<const LinkHealth> earlier, ErrorStage stage,
                                          std::optional<double> limit) {
  const std::optional<MeasuredRate> lifetime = lifetime_rate(health, stage);
  if (!health.has_count_of(stage)) return lifetime;
  std::vector<MeasuredRate> rates;
  bool lifetime_counts = true;
  for (const LinkHealth& before : earlier) {
    const auto period =
        before.counts ? counted_between(*before.counts, health.counts.value()) : std::nullopt;
    if (!period) continue;
    lifetime_counts = lifetime_counts && !is_long_enough(*period, limit);
    if (stage == ErrorStage::raw && !rates.empty()) continue;
    rates.push_back({period->rate_of(stage), std::chrono::milliseconds(period->milliseconds),
                     period->errors[stage]});
  }
  if (lifetime_counts) rates.push_back(lifetime.value());
  return std::ranges::max(rates, {}, [&](const MeasuredRate& each) {
    return limit && each.reaches(*limit * kWarningPart) ? each.rate : 0;
  });
}

Receiver receiver_at(const Snapshot& snapshot, PortRef port, std::span<const LinkHealth> earlier,
                     const Thresholds& thresholds) {
  const LinkHealth& health = snapshot.link_health.at(port);
  Receiver receiver{.port = port, .kind = kind_of_link(snapshot, port)};
  receiver.limits = limits_for(receiver.kind);
  for (const ErrorStage stage : kErrorStages) {
    std::optional<double>& limit = receiver.limits.error[stage];
    if (limit) *limit *= thresholds.nvidia_limit_factor;
    receiver.lifetime[stage] = lifetime_rate(health, stage);
    receiver.rates[stage] = rate_to_judge(health, earlier, stage, limit);
  }
  if (!earlier.empty()) receiver.earlier_raw_rate = earlier.back().rate_of(ErrorStage::raw);
  return receiver;
}

}  // namespace

std::vector<Receiver> receivers_of(const Snapshot& snapshot, const Options& options) {
  std::vector<Receiver> receivers;
  if (snapshot.link_health.empty()) return receivers;
  EarlierHealth of_baseline;
  if (options.earlier_health == nullptr && options.baseline != nullptr) {
    of_baseline = health_in_baseline(snapshot, *options.baseline);
  }
  const EarlierHealth& earlier =
      options.earlier_health != nullptr ? *options.earlier_health : of_baseline;
  for (const auto& [port, health] : snapshot.link_health) {
    if (!health.has_rates() || !snapshot.fabric.port(port).peer) continue;
    const auto own = earlier.find(port);
    receivers.push_back(receiver_at(
        snapshot, port, own == earlier.end() ? std::span<const LinkHealth>() : own->second,
        options.thresholds));
  }
  return receivers;
}

}  // namespace ibwarden::audit
