#include "ibwarden/verify/judge.hpp"

#include <algorithm>

#include "checks.hpp"
#include "ibwarden/verify/rules.hpp"

namespace ibwarden::verify {
namespace {

// In a run that was cut short, a class may look dead only because its peer was.
bool report_dead_classes(const Record& record, Report& report) {
  const std::vector<DeadClass> dead = dead_classes(record);
  if (dead.empty() || !record.interruption.empty()) return false;
  for (const auto& [promise, sender] : dead) {
    const Suspects suspects = suspects_for(record, sender, true);
    report.add(
        rules::verify_no_traffic, suspects.places,
        fmt::format("{0} ({1}) carried nothing from {2} in phase '{0} alone'; likely cause: a "
                    "port on the path drops {1}, or gives its lane no weight{3}",
                    record.promises[promise].name, record.promises[promise].sl,
                    record.senders[sender].label(), suspects.words));
  }
  return true;
}

void state_scope(const Evidence& evidence, Report& report) {
  const Record& record = evidence.record;
  if (record.bottleneck.kind == Bottleneck::Kind::sender) {
    report.add(rules::verify_scope, places_of(record.bottleneck),
               "one sender proves only its own adapter; nothing is claimed about any switch");
  }
  report.not_checked.push_back(
      {"every other port, and the other direction", "the flows did not compete there"});
  for (const Promise& promise : record.promises) {
    if (promise.turns) {
      report.not_checked.push_back({promise.name + "'s priority beyond its paced rate",
                                    "a high-priority class is never let loose"});
    } else if (promise.high_priority) {
      report.not_checked.push_back(
          {promise.name + "'s priority beyond its paced rate, and the high limit",
           "a high-priority class is never let loose"});
    } else if (!promise.share) {
      report.not_checked.push_back({promise.name + "'s share", "the policy gives it none"});
    } else if (promise.is_lossy) {
      report.not_checked.push_back({"what " + promise.name + " could take beyond its share",
                                    "it is lossy, and so was paced"});
    }
  }
  const Readings* idle = evidence.find(PhaseKind::idle);
  const auto was_reached = [](const ProbeRecord& probe) {
    return !probe.to_victim || was_answered(probe);
  };
  if (idle != nullptr && record.victim &&
      !std::ranges::all_of(idle->phase().senders, [&](const Contribution& sender) {
        return std::ranges::all_of(sender.probes, was_reached);
      })) {
    report.not_checked.push_back(
        {"the way to " + record.victim->label(), "some probes to that victim never came back"});
  }
}

Verdict verdict_of(const Report& report) {
  const auto any = [&](Severity severity) {
    return std::ranges::count(report.findings, severity, &Finding::severity) != 0;
  };
  if (any(Severity::error)) return Verdict::fail;
  return any(Severity::warning) ? Verdict::inconclusive : Verdict::pass;
}

// Flows cannot test a port that comes after the one where they meet.
void report_unfelt_flaws(const Record& record, Report& report) {
  std::vector<Hop> seen;
  for (const Path& path : record.paths) {
    for (const Hop& hop : path.there) {
      if (hop.flaw.empty() || std::ranges::count(seen, hop) != 0) continue;
      seen.push_back(hop);
      report.add(rules::verify_unfelt_flaw, {hop.place},
                 fmt::format("a port on the way {}, though these flows did not feel it", hop.flaw));
    }
  }
}

Report judge_experiment(const Record& record) {
  Evidence evidence(record);
  Report report;
  describe_run(evidence, report);
  if (!report_dead_classes(record, report)) {
    evidence.sound = sound_phases(evidence, report);
    Misses misses;
    check_shares(evidence, misses, report);
    check_latency(evidence, misses, report);
    check_separation(evidence, misses, report);
    check_paced_rates(evidence, misses);
    chart_run(evidence, assign_blame(evidence, std::move(misses), report), report);
    report.complete = record.interruption.empty() && evidence.is_whole();
  }
  if (!report.complete) {
    report.add(rules::verify_interrupted, {},
               record.interruption.empty() ? "the record lacks some phases" : record.interruption);
  }
  if (verdict_of(report) == Verdict::pass) report_unfelt_flaws(record, report);
  state_scope(evidence, report);
  report.verdict = verdict_of(report);
  return report;
}

}  // namespace

Report judge(const Record& record) {
  const bool swept = !record.phases.empty() && record.phases[0].kind == PhaseKind::sl_sweep;
  Report report = swept ? judge_sl_sweep(record, record.phases[0]) : judge_experiment(record);
  describe_model(record, report);
  report.details.emplace_back("record", to_json(record));
  return report;
}

}  // namespace ibwarden::verify
