#include "ibwarden/verify/judge.hpp"

#include <algorithm>
#include <list>

#include "checks.hpp"
#include "ibwarden/verify/rules.hpp"

namespace ibwarden::verify {
namespace {

bool has_every_phase(const Record& record, const Phases& alone, const Phases& contended) {
  const auto ran = [&](PhaseKind kind, std::size_t subject) {
    return std::ranges::any_of(contended, [&](const Readings* readings) {
      return readings->phase().kind == kind && readings->phase().subject == subject &&
             !readings->failure();
    });
  };
  for (std::size_t i = 0; i < record.promises.size(); ++i) {
    if (alone[i] == nullptr || (record.promises[i].share && !ran(PhaseKind::aggressor, i)))
      return false;
  }
  return ran(PhaseKind::together, 0);
}

// In a run that was cut short, a class may look dead only because its peer was.
bool report_dead_classes(const Record& record, Report& report) {
  const std::vector<DeadClass> dead = dead_classes(record);
  if (dead.empty() || !record.interruption.empty()) return false;
  for (const auto& [promise, sender] : dead) {
    report.add(
        rules::verify_no_traffic, {},
        fmt::format("{0} ({1}) carried nothing from {2} in phase '{0} alone'; likely cause: a "
                    "port on the path drops {1}, or gives its lane no weight",
                    record.promises[promise].name, record.promises[promise].sl,
                    record.senders[sender].label()));
  }
  return true;
}

void state_scope(const Record& record, Report& report) {
  if (record.bottleneck.kind == Bottleneck::Kind::sender) {
    report.add(rules::verify_scope, places_of(record.bottleneck),
               "one sender proves only its own adapter; nothing is claimed about any switch");
  }
  report.not_checked.push_back(
      {"every other port, and the other direction", "the flows did not compete there"});
  for (const Promise& promise : record.promises) {
    if (promise.share || promise.high_priority) continue;
    report.not_checked.push_back({promise.name + "'s share", "the policy gives it none"});
  }
}

Verdict verdict_of(const Report& report) {
  const auto any = [&](Severity severity) {
    return std::ranges::count(report.findings, severity, &Finding::severity) != 0;
  };
  if (any(Severity::error)) return Verdict::fail;
  return any(Severity::warning) ? Verdict::inconclusive : Verdict::pass;
}

Report judge_experiment(const Record& record) {
  std::list<Readings> all;
  Phases alone(record.promises.size());
  Phases contended;
  for (const Phase& phase : record.phases) {
    const Readings& readings = all.emplace_back(record, phase);
    if (phase.kind == PhaseKind::alone) alone[phase.subject] = &readings;
    if (phase.is_contended()) contended.push_back(&readings);
  }
  Report report;
  describe_run(record, alone, contended, report);
  if (!report_dead_classes(record, report)) {
    const Phases sound = sound_phases(record, contended, report);
    check_shares(record, alone, sound, report);
    check_latency(record, alone, sound, report);
    check_paced_rates(record, sound, report);
    chart_run(record, alone, contended, sound, report);
    report.complete = record.interruption.empty() && has_every_phase(record, alone, contended);
  }
  if (!report.complete) {
    report.add(rules::verify_interrupted, {},
               record.interruption.empty() ? "the record lacks some phases" : record.interruption);
  }
  state_scope(record, report);
  report.verdict = verdict_of(report);
  return report;
}

}  // namespace

Report judge(const Record& record) {
  const bool swept = !record.phases.empty() && record.phases[0].kind == PhaseKind::sl_sweep;
  Report report = swept ? judge_sl_sweep(record, record.phases[0]) : judge_experiment(record);
  report.details.emplace_back("record", to_json(record));
  return report;
}

}  // namespace ibwarden::verify
