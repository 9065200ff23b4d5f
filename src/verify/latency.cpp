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

struct Bound {
  double quantile;
  std::string_view name;
  nanoseconds limit;
};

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
  if (!record.promises[promise].high_priority)
    return "its probes wait behind the class's own traffic";
  const std::vector<std::string> others = queued_with(record, phase, promise);
  if (!others.empty()) return "it waits in one queue with " + text::listed(others);
  return "the class does not have priority at the port, or its replies wait on the return route";
}

// Each sender is judged by itself, since one with a bad path could hide among the others. Returns
// whether the bound may hold.
bool check_bound(const Evidence& evidence, const Phases& phases, std::size_t promise,
                 const Bound& bound, Misses& misses, Report& report) {
  const Record& record = evidence.record;
  const std::string& name = record.promises[promise].name;
  const nanoseconds when_alone =
      evidence.alone[promise]->round_trips(promise).quantile(bound.quantile);
  const bool slow_when_idle = record.promises[promise].high_priority && when_alone > bound.limit;
  const std::size_t before = misses.size();
  std::string doubt;
  for (std::size_t sender = 0; sender < record.senders.size(); ++sender) {
    const auto in = [&](const Readings* phase) {
      return evidence.observe(*phase, sender, promise, bound.quantile);
    };
    const auto told = [&](const Readings* phase) {
      return fmt::format("{}'s {} round trip was {} in phase '{}'", name, bound.name,
                         format_duration(in(phase).value), phase->name());
    };
    const Readings* worst =
        std::ranges::max(phases, {}, [&](auto phase) { return in(phase).least; });
    const Readings* widest =
        std::ranges::max(phases, {}, [&](auto phase) { return in(phase).most; });
    if (in(worst).least > bound.limit) {
      misses.push_back({Miss::Kind::latency,
                        {promise},
                        sender,
                        worst,
                        fmt::format("{}, over its bound of {} ({} alone), from {}", told(worst),
                                    format_duration(bound.limit), format_duration(when_alone),
                                    record.senders[sender].label()),
                        cause_of_latency(record, *worst, promise, slow_when_idle),
                        slow_when_idle});
    } else if (in(widest).most > bound.limit) {
      doubt = fmt::format(
          "{}, but {} to tell whether it is within its bound of {}", told(widest),
          in(widest).most == nanoseconds::max() ? "too few probes came back" : "that is too close",
          format_duration(bound.limit));
    }
  }
  if (misses.size() > before || doubt.empty()) return misses.size() == before;
  Finding& finding = report.add(rules::verify_uncertain, {}, doubt);
  if (std::ranges::any_of(record.senders, &Party::events) && bound.limit < 5 * kWakeUp) {
    finding.fix =
        "give the agents three CPUs, or use --wait poll; a sleeping agent adds microseconds to "
        "each round trip";
  }
  return true;
}

// A class that is pushing queues behind itself, and leaves the others less.
Phases timed_phases(const Evidence& evidence) {
  Phases phases = evidence.sound;
  std::erase_if(phases, [](const Readings* each) { return each->phase().kind == PhaseKind::push; });
  const Readings* workload = evidence.find(PhaseKind::workload);
  if (workload != nullptr && !phases.empty() && !workload->failure()) phases.push_back(workload);
  return phases;
}

}  // namespace

void check_latency(const Evidence& evidence, Misses& misses, Report& report) {
  const Phases phases = timed_phases(evidence);
  for (std::size_t i = 0; i < evidence.alone.size() && !phases.empty(); ++i) {
    const Promise& promise = evidence.record.promises[i];
    if (evidence.alone[i] == nullptr) continue;
    if (promise.max_latency &&
        !check_bound(evidence, phases, i, {0.5, "median", *promise.max_latency}, misses, report)) {
      continue;
    }
    if (promise.max_latency_p99) {
      check_bound(evidence, phases, i, {0.99, "p99", *promise.max_latency_p99}, misses, report);
    }
    if (promise.high_priority && !promise.max_latency && !promise.max_latency_p99) {
      report.not_checked.push_back(
          {promise.name + "'s latency against a bound", "the policy gives it no max_latency"});
    }
  }
}

void check_paced_rates(const Evidence& evidence, Misses& misses) {
  const Record& record = evidence.record;
  for (const Readings* phase : evidence.sound) {
    for (std::size_t sender = 0; sender < record.senders.size(); ++sender) {
      for (const FlowRecord& flow : phase->phase().senders[sender].flows) {
        const Promise& promise = record.promises[flow.promise];
        const std::chrono::duration<double> running =
            phase->phase().measured() - flow.result.paused;
        const double due = flow.messages_per_second * running.count();
        const double sent = static_cast<double>(bytes_in(flow)) / flow.spec.size;
        // A late thread misses a few messages, which matters most when few are due.
        const bool pushes =
            phase->phase().kind == PhaseKind::push && phase->phase().subject == flow.promise;
        if (!promise.high_priority || sent + 2 >= due * (pushes ? 0.85 : 0.5)) continue;
        misses.push_back(
            {Miss::Kind::paced_rate,
             {flow.promise},
             sender,
             phase,
             fmt::format("{} sent {} of its paced rate in phase '{}', from {}", promise.name,
                         percent(sent / due), phase->name(), record.senders[sender].label()),
             "the class does not have priority at some port on its route"});
      }
    }
  }
}

}  // namespace ibwarden::verify
