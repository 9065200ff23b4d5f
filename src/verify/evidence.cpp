#include "evidence.hpp"

#include <algorithm>
#include <cmath>

#include "design.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::verify {
namespace {

Observation less(Observation seen, const traffic::ProbeResult* baseline) {
  if (baseline == nullptr || 2 * baseline->unanswered >= baseline->round_trips.count()) return {};
  const std::chrono::nanoseconds usual = baseline->round_trips.quantile(0.5);
  if (seen.most != std::chrono::nanoseconds::max()) seen.most -= usual;
  return {seen.least - usual, seen.value - usual, seen.most};
}

}  // namespace

Evidence::Evidence(const Record& source) : record(source), alone(source.promises.size()) {
  for (const Phase& phase : record.phases) {
    const Readings& readings = all_.emplace_back(record, phase);
    if (phase.kind == PhaseKind::alone) alone[phase.subject] = &readings;
    if (phase.is_contended()) contended.push_back(&readings);
  }
}

const Readings* Evidence::find(PhaseKind kind, std::size_t subject, unsigned turn) const {
  const auto found = std::ranges::find_if(all_, [&](const Readings& readings) {
    return readings.phase().kind == kind && readings.phase().subject == subject &&
           readings.phase().turn == turn;
  });
  return found != all_.end() ? &*found : nullptr;
}

bool Evidence::is_whole() const {
  const auto is_there = [&](const Phase& wanted) {
    const bool is_newer =
        wanted.kind == PhaseKind::idle || wanted.kind == PhaseKind::solo || wanted.turn != 0;
    if (wanted.kind == PhaseKind::pilot || (record.format == 1 && is_newer)) return true;
    const Readings* phase = find(wanted.kind, wanted.subject, wanted.turn);
    return phase != nullptr && !phase->failure();
  };
  return std::ranges::all_of(phases_of(record.promises, record.senders.size(), {}), is_there);
}

Observation Evidence::observe(const Readings& phase, std::size_t sender, std::size_t promise,
                              double quantile, bool to_victim) const {
  const traffic::ProbeResult* probe = phase.probe(sender, promise, to_victim);
  if (probe == nullptr || probe->round_trips.count() == 0) return {};
  const traffic::Histogram& samples = probe->round_trips;
  const auto count = static_cast<double>(samples.count());
  const double margin = 1.96 * std::sqrt(quantile * (1 - quantile) / count);
  Observation seen = {samples.quantile(quantile - margin), samples.quantile(quantile)};
  if (record.senders[sender].events) seen.least -= kWakeUp;
  // Too few samples, or too many that never came back, leave the quantile without an upper end.
  if (quantile + margin <= 1 - static_cast<double>(probe->unanswered) / count) {
    seen.most = samples.quantile(quantile + margin);
  }
  return seen;
}

// A high-priority class may queue behind its own paced traffic, so that is part of its baseline.
Observation Evidence::added_wait(const Readings& phase, std::size_t sender, std::size_t promise,
                                 bool to_victim) const {
  const Readings* base = find(PhaseKind::idle);
  if (record.promises[promise].high_priority && phase.flow(sender, promise) != nullptr) {
    base = alone[promise];
  }
  // A record of format 1 has times only for the high-priority classes without load.
  for (std::size_t i = 0; base == nullptr && i < alone.size(); ++i) {
    if (!record.promises[i].high_priority || alone[i] == nullptr || to_victim) continue;
    return less(observe(phase, sender, promise, 0.5), alone[i]->probe(sender, i));
  }
  if (base == nullptr) return {};
  return less(observe(phase, sender, promise, 0.5, to_victim),
              base->probe(sender, promise, to_victim));
}

double Evidence::path_rate(std::size_t sender) const {
  double rate = record.bottleneck.bits_per_second;
  const auto narrow_to = [&](double other) { rate = other > 0 ? std::min(rate, other) : rate; };
  narrow_to(record.senders[sender].port.bits_per_second);
  if (record.paths.empty()) return rate;
  for (const Hop& hop : record.paths[sender].there) narrow_to(hop.bits_per_second);
  if (const auto& spread = record.paths[sender].spread) narrow_to(spread->most_bits_per_second);
  return rate;
}

std::chrono::nanoseconds Evidence::time_for(double bytes, std::size_t sender) const {
  constexpr double kLongest = 1e6;
  const Readings* solo = find(PhaseKind::solo, sender);
  double rate = path_rate(sender);
  if (solo != nullptr) rate = std::min(rate, solo->bits_per_second());
  // Each packet crosses one link at a time, however many share the load.
  if (!record.paths.empty()) {
    const auto& spread = record.paths[sender].spread;
    if (spread && spread->least_bits_per_second > 0)
      rate = std::min(rate, spread->least_bits_per_second);
  }
  return std::chrono::ceil<std::chrono::nanoseconds>(
      std::chrono::duration<double>(std::min(bytes * 8 / rate, kLongest)));
}

unsigned Evidence::mtu_of(std::size_t sender) const {
  return std::min(record.senders[sender].port.mtu, record.receiver.port.mtu);
}

traffic::Histogram under_load(const Phases& contended, std::size_t promise) {
  traffic::Histogram all;
  for (const Readings* phase : contended) {
    if (phase->phase().kind != PhaseKind::push) all.merge(phase->round_trips(promise));
  }
  return all;
}

std::string names_of(const Record& record, const Classes& classes) {
  std::vector<std::string> names;
  names.reserve(classes.size());
  for (const std::size_t promise : classes) names.push_back(record.promises[promise].name);
  return text::listed(names);
}

}  // namespace ibwarden::verify
