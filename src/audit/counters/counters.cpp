#include <algorithm>

#include "checks.hpp"
#include "counts.hpp"
#include "ibwarden/text/strings.hpp"
#include "suspects.hpp"

namespace ibwarden::audit {
namespace {

// If one of these has stopped counting, a bad cable could pass unnoticed.
constexpr std::array kHealthCounters = {
    Counter::symbol_errors,         Counter::link_error_recoveries,
    Counter::link_downed,           Counter::receive_errors,
    Counter::transmit_discards,     Counter::local_link_integrity_errors,
    Counter::buffer_overrun_errors, Counter::fec_uncorrectable_blocks};

// A saturated total is simply a large one, but a saturated change is unknown.
void find_saturated_counters(CounterReview& review) {
  Suspects suspects(review.fabric());
  for (const auto& [port, counts] : review.eventful) {
    std::vector<std::string> stopped;
    for (const Counter counter : kHealthCounters) {
      if (!counts.activity() || !counts.saturated(counter) || review.explained(port, counter)) {
        continue;
      }
      stopped.push_back(counts.describe(counter));
      review.explain(port, counter);
    }
    if (!stopped.empty()) suspects.add(port, 0, text::join(stopped, ", "));
  }
  suspects.report(review.report, rules::link_counters_saturated,
                  "counters that have stopped, so new errors cannot be seen");
}

void list_other_counts(const CounterReview& review) {
  Suspects suspects(review.fabric());
  for (const auto& [port, counts] : review.eventful) {
    std::vector<std::string> notes;
    std::uint64_t most = 0;
    for (const Counter counter : all_counters_with_optional()) {
      const CounterFacts& facts = facts_of(counter);
      const bool event = facts.is_error() || facts.kind == CounterKind::management_drop;
      if (!event || review.explained(port, counter)) continue;
      if (counts.of(counter) == 0 && !counts.saturated(counter)) continue;
      most = std::max(most, counts.of(counter));
      notes.push_back(counts.describe(counter));
    }
    if (notes.empty()) continue;
    const auto peer = review.fabric().port(port).peer;
    if (review.recabled(port)) {
      notes.emplace_back("while it was being recabled");
    } else if (peer && review.restarted(*peer) && counts.of(Counter::link_downed) != 0) {
      notes.emplace_back("while the far end restarted");
    }
    suspects.add(port, static_cast<double>(most), text::join(notes, ", "));
  }
  suspects.report(
      review.report, rules::link_counters,
      fmt::format("counted events{} that do not point to a bad cable", review.in_period()));
}

void list_resets(const CounterReview& review) {
  Places places;
  std::set<NodeId> nodes;
  for (const auto& [port, counters] : *review.snapshot.counters) {
    const auto moved = review.activity()->at(port);
    if (!moved || !moved->was_reset()) continue;
    places.emplace_back(place_of(review.fabric(), port));
    nodes.insert(port.node);
  }
  if (places.empty()) return;
  review.report.add(rules::link_counters_reset, std::move(places),
                    fmt::format("counters of {} were reset since the baseline, so the real "
                                "increases may be larger than those shown",
                                text::counted(nodes.size(), "node")));
}

void list_missing_rates(const CounterReview& review) {
  const auto lacking = std::ranges::count_if(*review.snapshot.counters, [&](const auto& entry) {
    return !review.activity()->at(entry.first);
  });
  if (lacking == 0) return;
  review.report.not_checked.push_back(
      {"rates at " + text::counted(lacking, "port"),
       "the baseline lacks their counters, so their totals were judged"});
}

void list_missing_fec_rates(const CounterReview& review) {
  const auto lacking = std::ranges::count_if(*review.snapshot.counters, [&](const auto& entry) {
    constexpr Counter kBlocks = Counter::fec_uncorrectable_blocks;
    const auto moved = review.activity()->at(entry.first);
    return moved && entry.second.get(kBlocks) && !moved->change(kBlocks);
  });
  if (lacking == 0) return;
  review.report.not_checked.push_back(
      {"the rates of FEC errors at " + text::counted(lacking, "port"),
       "the baseline lacks their FEC counters, so only the totals of uncorrectable blocks were "
       "judged; save a baseline with 'ibwarden audit -o FILE'"});
}

// From EDR on, error correction hides a failing cable from the other counters until late.
void list_missing_fec(const Snapshot& snapshot, const Options& options, Report& report) {
  const auto corrects = [&](const auto& entry) {
    return snapshot.fabric.port(entry.first).rate.speed >= Speed::edr;
  };
  const auto was_read = [](const auto& entry) {
    return entry.second.get(Counter::fec_uncorrectable_blocks).has_value();
  };
  if (std::ranges::any_of(*snapshot.counters, corrects) &&
      std::ranges::none_of(*snapshot.counters, was_read)) {
    list_as_not_checked(
        report, unread::fec_counters,
        options.baseline != nullptr
            ? "no port returned them"
            : "either no port has them, or they were not read; --sample and -o read them");
  }
}

}  // namespace

void check_counters(const Snapshot& snapshot, const Options& options, Report& report) {
  if (!snapshot.counters) {
    report.not_checked.push_back({"error counters", "this file does not hold them"});
    return;
  }
  CounterReview review(snapshot, options, report);
  find_flapping(review);
  find_cable_errors(review);
  if (review.activity()) {
    find_discards(review);
    find_congestion(review);
    find_saturated_counters(review);
    list_resets(review);
    list_missing_rates(review);
    list_missing_fec_rates(review);
    describe_traffic(review);
  } else if (lacks_the_time(snapshot, options) && options.baseline->counters) {
    report.not_checked.push_back(
        {"error rates and congestion",
         "a db_csv does not say when its counters were read, so their totals were judged"});
  } else {
    report.not_checked.push_back(
        {"error rates and congestion",
         options.baseline != nullptr
             ? "the baseline has no counters; save one with 'ibwarden audit -o FILE'"
             : "they need two readings: give --sample 10s, or --baseline"});
  }
  list_other_counts(review);
  list_missing_fec(snapshot, options, report);
}

}  // namespace ibwarden::audit
