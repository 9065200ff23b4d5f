#include <algorithm>
#include <cmath>

#include "checks.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::verify {
namespace {

bool is_blamed(const Misses& blamed, std::size_t promise, std::initializer_list<Miss::Kind> kinds) {
  return std::ranges::any_of(blamed, [&](const Miss& miss) {
    return std::ranges::count(kinds, miss.kind) != 0 &&
           std::ranges::count(miss.classes, promise) != 0;
  });
}

// Shows each class in the phase where it is furthest from its share. A bar is marked only if
// the verdict blames the port.
ShareChart share_chart(const Record& record, const Phases& phases, const Misses& blamed) {
  ShareChart chart{.shown = record.model ? "simulated" : "measured", .against = "policy"};
  for (std::size_t i = 0; i < record.promises.size(); ++i) {
    const Promise& promise = record.promises[i];
    if (!promise.share) continue;
    const auto off = [&](const Readings* each) {
      return std::abs(each->share(i).value - *promise.share);
    };
    const Readings* phase = std::ranges::max(phases, {}, off);
    const Estimate share = phase->share(i);
    const std::string note = fmt::format("{}; \u00b1{:.1f}",
                                         phase->phase().kind == PhaseKind::aggressor
                                             ? phase->name()
                                             : text::format_bit_rate(phase->bits_per_second(i)),
                                         100 * share.margin);
    chart.bars.push_back(
        {fmt::format("{} ({})", promise.name, promise.sl), share.value, share.value, promise.share,
         is_blamed(blamed, i, {Miss::Kind::share}) && off(phase) - share.margin > record.tolerance,
         note});
  }
  return chart;
}

Distribution distribution_of(std::string name, const traffic::Histogram& samples) {
  Distribution row{std::move(name), {{0, samples.min()}}};
  for (const double part : {0.25, 0.5, 0.75, 0.99, 1.0}) {
    row.quantiles.push_back({part, samples.quantile(part)});
  }
  return row;
}

DistributionChart latency_chart(const Record& record, const Phases& alone, const Phases& contended,
                                const Misses& blamed) {
  DistributionChart chart{"Round trips", "of a 64-byte read, on a logarithmic scale"};
  for (std::size_t i = 0; i < record.promises.size(); ++i) {
    const Promise& promise = record.promises[i];
    const std::string name = fmt::format("{} ({})", promise.name, promise.sl);
    if (promise.high_priority && alone[i] != nullptr && alone[i]->round_trips(i).count() != 0) {
      chart.rows.push_back(distribution_of(name + " idle", alone[i]->round_trips(i)));
    }
    const traffic::Histogram loaded = under_load(contended, i);
    if (loaded.count() == 0) continue;
    Distribution& row = chart.rows.emplace_back(distribution_of(name + " under load", loaded));
    if (promise.max_latency) row.limits.push_back({0.5, *promise.max_latency});
    if (promise.max_latency_p99) row.limits.push_back({0.99, *promise.max_latency_p99});
    row.missed = is_blamed(blamed, i, {Miss::Kind::latency, Miss::Kind::isolation});
  }
  return chart;
}

// The phases that a chart shows, and what its caption must add.
struct Charted {
  Phases phases;
  bool counts = true;
  std::string caveat;
};

// A chart shows what the verdict rests on. Phases that were ruled out are shown only if there are
// no others, and not beside a failure, which they would seem to call into doubt.
Charted charted_among(const Phases& phases, const Phases& sound, bool has_failed) {
  Charted charted{phases};
  const std::size_t ruled_out = std::erase_if(
      charted.phases, [&](const Readings* each) { return std::ranges::count(sound, each) == 0; });
  if (charted.phases.empty() && !has_failed) {
    return {phases, false, "; this proves nothing, for the reason in the findings"};
  }
  if (ruled_out != 0) {
    charted.caveat =
        fmt::format("; without {} that the findings rule out", text::counted(ruled_out, "phase"));
  }
  return charted;
}

}  // namespace

void chart_run(const Evidence& evidence, const Misses& blamed, Report& report) {
  const Record& record = evidence.record;
  const bool has_failed =
      std::ranges::count(report.findings, Severity::error, &Finding::severity) != 0;
  const auto add_shares = [&](PhaseKind kind, std::string title, const std::string& caption) {
    Phases phases = evidence.contended;
    std::erase_if(phases, [&](const Readings* each) { return each->phase().kind != kind; });
    const Charted charted = charted_among(phases, evidence.sound, has_failed);
    if (charted.phases.empty()) return;
    ShareChart chart = share_chart(record, charted.phases, charted.counts ? blamed : Misses());
    chart.title = std::move(title);
    chart.caption = caption + charted.caveat;
    if (!chart.bars.empty()) report.charts.emplace_back(std::move(chart));
  };
  add_shares(PhaseKind::together, "Shares with all classes sending",
             fmt::format("the tolerance is {:g} points", 100 * record.tolerance));
  add_shares(PhaseKind::aggressor, "Shares when one class pushes harder",
             "each class is shown in the phase where it was furthest from its share");
  const Charted loaded = charted_among(evidence.contended, evidence.sound, has_failed);
  DistributionChart latency = latency_chart(record, evidence.alone, loaded.phases, blamed);
  latency.caption += loaded.caveat;
  if (!latency.rows.empty()) report.charts.emplace_back(std::move(latency));
}

}  // namespace ibwarden::verify
