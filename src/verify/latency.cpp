#include <algorithm>
#include <cmath>

#include "checks.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "ibwarden/verify/rules.hpp"

namespace ibwarden::verify {
namespace {

using std::chrono::nanoseconds;
using text::format_duration;

// What waking a sleeping thread may add to a round trip.
constexpr std::chrono::microseconds kWakeUp{20};

struct Bound {
  double quantile;
  std::string_view name;
  nanoseconds limit;
};

// One sender's probes in one phase, with the 95% confidence interval of a quantile.
struct Observation {
  const Readings* phase;
  nanoseconds least;
  nanoseconds value;
  nanoseconds most;
};

Observation observe(const Readings& phase, const traffic::ProbeResult& probe, double quantile,
                    bool slept) {
  const traffic::Histogram& samples = probe.round_trips;
  const auto count = static_cast<double>(samples.count());
  const double margin = count == 0 ? 1 : 1.96 * std::sqrt(quantile * (1 - quantile) / count);
  // Too few samples, or too many that never came back, leave the quantile without an upper end.
  const bool open =
      quantile + margin > 1 - static_cast<double>(probe.unanswered) / std::max(count, 1.0);
  return {&phase, samples.quantile(quantile - margin) - (slept ? kWakeUp : nanoseconds{}),
          samples.quantile(quantile),
          open ? nanoseconds::max() : samples.quantile(quantile + margin)};
}

// Senders are not merged, or one with a bad path could hide among the others.
std::vector<Observation> observations(const Record& record, const Phases& phases,
                                      std::size_t promise, double quantile) {
  std::vector<Observation> all;
  for (const Readings* phase : phases) {
    for (std::size_t i = 0; i < record.senders.size(); ++i) {
      const auto& probes = phase->phase().senders[i].probes;
      const auto probe = std::ranges::find(probes, promise, &ProbeRecord::promise);
      all.push_back(observe(*phase, probe != probes.end() ? probe->result : traffic::ProbeResult{},
                            quantile, record.senders[i].events));
    }
  }
  return all;
}

// The loaded classes whose probes took about as long, as they do in one queue.
std::vector<std::string> queued_with(const Record& record, const Readings& phase,
                                     std::size_t promise) {
  const nanoseconds own = phase.round_trips(promise).quantile(0.5);
  std::vector<std::string> names;
  for (std::size_t i = 0; i < record.promises.size(); ++i) {
    const nanoseconds theirs = phase.round_trips(i).quantile(0.5);
    if (i != promise && record.promises[i].share && own * 4 > theirs * 3 && theirs * 4 > own * 3) {
      names.push_back(record.promises[i].name);
    }
  }
  return names;
}

std::string cause_of_latency(const Record& record, const Readings& phase, std::size_t promise,
                             bool slow_when_idle) {
  if (slow_when_idle) return "the path is too slow for this bound even when idle";
  if (!record.promises[promise].high_priority) return "it waits behind its own class's traffic";
  const std::vector<std::string> others = queued_with(record, phase, promise);
  if (!others.empty()) return "it waits in one queue with " + text::listed(others);
  return "it does not have priority at the port, or its replies wait on the way back";
}

bool check_bound(const Record& record, const Readings& idle, const Phases& sound,
                 std::size_t promise, const Bound& bound, Report& report) {
  const std::string& name = record.promises[promise].name;
  const std::vector<Observation> seen = observations(record, sound, promise, bound.quantile);
  const nanoseconds when_idle = idle.round_trips(promise).quantile(bound.quantile);
  if (const Observation worst = std::ranges::max(seen, {}, &Observation::least);
      worst.least > bound.limit) {
    const bool has_own_load = !record.promises[promise].high_priority;
    report.add(
        rules::verify_latency, places_of(record.bottleneck),
        fmt::format("{}'s {} round trip was {} in phase '{}', over its bound of {} ({} alone); "
                    "likely cause: {}",
                    name, bound.name, format_duration(worst.value), worst.phase->name(),
                    format_duration(bound.limit), format_duration(when_idle),
                    cause_of_latency(record, *worst.phase, promise,
                                     !has_own_load && when_idle > bound.limit)));
    return false;
  }
  if (const Observation worst = std::ranges::max(seen, {}, &Observation::most);
      worst.most > bound.limit) {
    Finding& finding = report.add(
        rules::verify_uncertain, {},
        fmt::format(
            "{}'s {} round trip was {} in phase '{}', but {} to tell it from its bound of {}", name,
            bound.name, format_duration(worst.value), worst.phase->name(),
            worst.most == nanoseconds::max() ? "too few probes came back" : "that is too near",
            format_duration(bound.limit)));
    if (std::ranges::any_of(record.senders, &Party::events) && bound.limit < 5 * kWakeUp) {
      finding.fix = "give the agents three CPUs, or --wait poll: waking up takes microseconds";
    }
  }
  return true;
}

// With no bound to hold it to, a high-priority class must at least not queue as bulk traffic does.
void check_isolation(const Record& record, const Readings& idle, const Phases& sound,
                     std::size_t promise, Report& report) {
  const nanoseconds when_idle = idle.round_trips(promise).quantile(0.5);
  for (const Readings* phase : sound) {
    const nanoseconds loaded = phase->round_trips(promise).quantile(0.5);
    if (loaded <= 20 * when_idle || queued_with(record, *phase, promise).empty()) continue;
    report.add(
        rules::verify_latency, places_of(record.bottleneck),
        fmt::format("{} has high priority, but its median round trip was {} in phase '{}' "
                    "({} alone); likely cause: {}",
                    record.promises[promise].name, format_duration(loaded), phase->name(),
                    format_duration(when_idle), cause_of_latency(record, *phase, promise, false)));
    return;
  }
  report.not_checked.push_back({record.promises[promise].name + "'s latency against a bound",
                                "the policy gives it no max_latency"});
}

}  // namespace

void check_latency(const Record& record, const Phases& alone, const Phases& sound, Report& report) {
  for (std::size_t i = 0; i < record.promises.size() && !sound.empty(); ++i) {
    const Promise& promise = record.promises[i];
    if (alone[i] == nullptr) continue;
    if (promise.max_latency &&
        !check_bound(record, *alone[i], sound, i, {0.5, "median", *promise.max_latency}, report)) {
      continue;
    }
    if (promise.max_latency_p99) {
      check_bound(record, *alone[i], sound, i, {0.99, "p99", *promise.max_latency_p99}, report);
    }
    if (promise.high_priority && !promise.max_latency && !promise.max_latency_p99) {
      check_isolation(record, *alone[i], sound, i, report);
    }
  }
}

}  // namespace ibwarden::verify
