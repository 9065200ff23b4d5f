#include "ibwarden/verify/judge.hpp"

#include <algorithm>

#include "checks.hpp"
#include "ibwarden/fabric/adaptive.hpp"
#include "ibwarden/packets/tables.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/verify/rules.hpp"

namespace ibwarden::verify {
namespace {

// Returns whether a dead class decides the verdict. In a run that was cut short, a class may look
// dead only because its peer had died, so it is then named in a warning.
bool report_dead_classes(const Record& record, Report& report) {
  const std::vector<DeadClass> dead = dead_classes(record);
  const bool is_certain = record.interruption.empty();
  for (const auto& [promise, sender] : dead) {
    const Suspects suspects = suspects_for(record, sender, true);
    report
        .add(rules::verify_no_traffic, suspects.places,
             fmt::format("{0} ({1}) carried nothing from {2} in phase '{0} alone'; likely cause: a "
                         "port on the path drops {1}, or gives its lane no weight{3}",
                         record.promises[promise].name, record.promises[promise].sl,
                         record.senders[sender].label(), suspects.words))
        .severity = is_certain ? Severity::error : Severity::warning;
  }
  return is_certain && !dead.empty();
}

// A phase that was ruled out cannot fail the run, but a class that got nothing in it is still the
// best clue that the user has.
void report_starved_classes(const Evidence& evidence, Report& report) {
  const Record& record = evidence.record;
  for (const std::size_t promise : classes_with_shares(record)) {
    const Readings* alone = evidence.alone[promise];
    if (alone == nullptr || alone->bits_per_second(promise) == 0) continue;
    const auto starves = [&](const Readings* phase) {
      return is_starved(phase->share(promise), *record.promises[promise].share);
    };
    const auto phase = std::ranges::find_if(evidence.contended, starves);
    if (phase == evidence.contended.end()) continue;
    report
        .add(rules::verify_no_traffic, places_of(record.bottleneck),
             fmt::format("{} ({}) got only {} of the traffic in phase '{}', though it could send "
                         "when alone; its lane may be starved, but this run cannot prove that",
                         record.promises[promise].name, record.promises[promise].sl,
                         percent((*phase)->share(promise).value), (*phase)->name()))
        .severity = Severity::warning;
  }
}

void state_scope(const Evidence& evidence, Report& report) {
  const Record& record = evidence.record;
  if (record.bottleneck.kind == Bottleneck::Kind::sender) {
    report.add(rules::verify_scope, places_of(record.bottleneck),
               "one sender proves only its own adapter; nothing is claimed about any switch");
  }
  report.not_checked.push_back(
      {"every other port, and the other direction", "the flows did not compete there"});
}

void state_limits(const Evidence& evidence, Report& report) {
  const Record& record = evidence.record;
  for (const Promise& promise : record.promises) {
    if (promise.turns) {
      report.not_checked.push_back({promise.name + "'s priority beyond its paced rate",
                                    "the test always limits the rate of a high-priority class"});
    } else if (promise.high_priority) {
      report.not_checked.push_back(
          {promise.name + "'s priority beyond its paced rate, and the high limit",
           "the test always limits the rate of a high-priority class"});
    } else if (!promise.share) {
      report.not_checked.push_back({promise.name + "'s share", "the policy gives it none"});
    } else if (promise.is_lossy) {
      report.not_checked.push_back({"what " + promise.name + " could take beyond its share",
                                    "the class is lossy, so the test limited its rate"});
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
        {"the route to " + record.victim->label(), "some probes to that victim never came back"});
  }
}

Verdict verdict_of(const Report& report) {
  const auto any = [&](Severity severity) {
    return std::ranges::count(report.findings, severity, &Finding::severity) != 0;
  };
  if (any(Severity::error)) return Verdict::fail;
  return any(Severity::warning) ? Verdict::inconclusive : Verdict::pass;
}

// Flows cannot test a port that comes after the one where they meet, or one that they went around.
void report_unfelt_flaws(const Record& record, Report& report) {
  const char* remark = verdict_of(report) == Verdict::pass
                           ? ", though this did not affect the test's traffic"
                           : ", according to its tables";
  const auto is_named = [&](const Hop& hop) {
    PortPlace place = hop.place;
    place.note = hop.flaw;
    return std::ranges::any_of(report.findings, [&](const Finding& finding) {
      return std::ranges::count(finding.where, Place(place)) != 0;
    });
  };
  std::vector<Hop> seen;
  const auto tell_of = [&](const std::vector<Hop>& hops, std::string_view where) {
    for (const Hop& hop : hops) {
      if (hop.flaw.empty() || std::ranges::count(seen, hop) != 0 || is_named(hop)) continue;
      seen.push_back(hop);
      report.add(rules::verify_unfelt_flaw, {hop.place},
                 fmt::format("a port {} {}{}", where, hop.flaw, remark));
    }
  };
  for (const Path& path : record.paths) {
    tell_of(path.there, "on the route");
    tell_of(path.back, "on the route of the replies");
    if (!path.spread) continue;
    tell_of(path.spread->flawed_there, "that adaptive routing may choose");
    tell_of(path.spread->flawed_back, "that adaptive routing may choose for the replies");
  }
}

void state_adaptation(const Bottleneck& bottleneck, Report& report) {
  if (!bottleneck.adaptation) return;
  const Adaptation& adaptation = *bottleneck.adaptation;
  const std::string ports = text::counted(adaptation.ports, "port") + " between switches";
  std::string tested = "only " + bottleneck.name + " is tested";
  if (!adaptation.port_by_tables.empty())
    tested += ", provided that the switches really spread the flows";
  if (bottleneck.kind == Bottleneck::Kind::none) tested = "no port is tested";
  report.headlines.push_back(
      fmt::format("the switches route {} adaptively, so packets may have taken any of {}; {}",
                  levels_text(adaptation.levels), ports, tested));
  report.not_checked.push_back({"what traffic gets at " + ports,
                                "adaptive routing chooses the paths, so the test cannot direct its "
                                "flows through those ports"});
  if (!adaptation.port_by_tables.empty()) {
    report.not_checked.push_back(
        {"that the switches did spread these flows",
         "if they kept to their forwarding tables, the flows competed at " +
             adaptation.port_by_tables +
             " instead; senders on the receiver's own switch leave no such doubt"});
  }
  packets::assume(report.not_checked, groups_are_assumed());
}

// Returns the misses for which it blames the fabric, or nothing if a class is dead.
std::optional<Misses> examine(Evidence& evidence, Report& report) {
  const Record& record = evidence.record;
  if (report_dead_classes(record, report)) return std::nullopt;
  evidence.sound = sound_phases(evidence, report);
  Misses misses;
  check_shares(evidence, misses, report);
  check_latency(evidence, misses, report);
  check_separation(evidence, misses, report);
  check_paced_rates(evidence, misses);
  misses = assign_blame(evidence, std::move(misses), report);
  report.complete = record.interruption.empty() && evidence.is_whole();
  if (!report.complete) {
    report.add(rules::verify_interrupted, {},
               record.interruption.empty() ? "the record lacks some phases" : record.interruption);
  }
  return misses;
}

Report judge_experiment(const Record& record) {
  Evidence evidence(record);
  Report report;
  describe_run(evidence, report);
  if (const auto blamed = examine(evidence, report)) chart_run(evidence, *blamed, report);
  if (verdict_of(report) == Verdict::inconclusive) report_starved_classes(evidence, report);
  if (verdict_of(report) != Verdict::fail) report_unfelt_flaws(record, report);
  state_scope(evidence, report);
  state_limits(evidence, report);
  report.verdict = verdict_of(report);
  return report;
}

std::vector<double> rates_in(const Evidence& evidence, PhaseKind kind) {
  const Record& record = evidence.record;
  std::vector<double> rates(record.senders.size());
  if (std::ranges::any_of(record.promises, &Promise::is_lossy)) return rates;  // they were paced
  for (std::size_t i = 0; i < rates.size(); ++i) {
    const Readings* phase = evidence.find(kind, kind == PhaseKind::solo ? i : 0);
    if (phase != nullptr && ran_cleanly(record, *phase)) rates[i] = phase->sent_by(i);
  }
  return rates;
}

}  // namespace

Ruling rule_on(const Record& record, std::vector<NotChecked>& not_checked) {
  Evidence evidence(record);
  Report report;
  const bool loses_a_class = !examine(evidence, report);
  state_limits(evidence, report);
  Ruling ruling = {.verdict = verdict_of(report),
                   .loses_a_class = loses_a_class,
                   .carried_every_class = !loses_a_class && report.complete,
                   .solo_rates = rates_in(evidence, PhaseKind::solo),
                   .joint_rates = rates_in(evidence, PhaseKind::together)};
  if (ruling.verdict != Verdict::pass) {
    // An interruption explains the warnings before it.
    const Finding& decisive =
        ruling.verdict == Verdict::inconclusive && !report.complete
            ? report.findings.back()
            : *std::ranges::max_element(report.findings, {}, &Finding::severity);
    ruling.rule = decisive.rule;
    ruling.message = decisive.message;
  }
  for (const NotChecked& one : report.not_checked) {
    if (std::ranges::count(not_checked, one) == 0) not_checked.push_back(one);
  }
  return ruling;
}

Report judge(const Record& record) {
  const bool swept = !record.phases.empty() && record.phases[0].kind == PhaseKind::sl_sweep;
  Report report = swept ? judge_sl_sweep(record, record.phases[0]) : judge_experiment(record);
  describe_model(record.model, report);
  state_adaptation(record.bottleneck, report);
  report.details.emplace_back("record", to_json(record));
  return report;
}

}  // namespace ibwarden::verify
