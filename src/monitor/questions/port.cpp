#include <algorithm>

#include "cable_counters.hpp"
#include "health_course.hpp"
#include "ibwarden/monitor/rules.hpp"
#include "ibwarden/os/clock.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "reader.hpp"

namespace ibwarden::monitor {
namespace {

std::optional<double> per_second_of(double amount, std::uint64_t ms) {
  return ms == 0 ? std::nullopt : std::optional(amount * 1000 / static_cast<double>(ms));
}

// What one port did in some time.
struct Tally {
  std::array<ErrorCount, kCounterCountWithOptional> errors{};
  Usage usage;
  bool retransmits = false;

  ErrorCount of(Counter counter) const { return errors.at(number(counter)); }
  ErrorCount cable_errors() const {
    ErrorCount sum;
    for (const Counter counter : kErrorCounters) {
      if (blames_cable(counter, retransmits)) sum += of(counter);
    }
    return sum;
  }
  std::optional<double> per_hour(ErrorCount count) const {
    return per_second_of(static_cast<double>(count.count) * 3600, usage.watched_ms);
  }
  std::optional<double> bit_rate(std::uint64_t words) const {
    return per_second_of(static_cast<double>(words) * kBytesInWord * 8,
                         usage.watched_ms - usage.without_traffic_ms);
  }
  std::optional<double> waits_per_second() const {
    return per_second_of(static_cast<double>(usage.waits),
                         usage.watched_ms - usage.without_waits_ms);
  }
  bool has(Counter counter) const {
    const bool optional = counter == Counter::fec_uncorrectable_blocks;
    return of(counter).any() || (optional ? usage.with_corrections_ms : usage.watched_ms) != 0;
  }
  // What was not read is never shown as 0.
  std::string shown(ErrorCount count) const {
    return usage.watched_ms == 0 && !count.any() ? "-" : show(count);
  }
};

struct BothEnds {
  Tally here;
  Tally there;
};

std::string bit_rate_or_dash(std::optional<double> rate) {
  return rate ? text::format_bit_rate(*rate) : "-";
}

Span step_for(Span watched) {
  using namespace std::chrono;
  constexpr int kMostRows = 32;
  for (const Span step : std::initializer_list<Span>{5min, 15min, 1h, 6h, days(1)}) {
    if (watched <= kMostRows * step) return step;
  }
  return weeks(1);
}

text::Json::Object tally_json(const Tally& tally, LinkRate rate) {
  text::Json::Object counters;
  text::Json::Array saturated;
  for (const Counter counter : kErrorCounters) {
    if (tally.has(counter)) counters.emplace_back(name_of(counter), tally.of(counter).count);
    if (tally.of(counter).saturated) saturated.emplace_back(name_of(counter));
  }
  return {{"seconds_watched", static_cast<double>(tally.usage.watched_ms) / 1000},
          {"counters", std::move(counters)},
          {"saturated", std::move(saturated)},
          {"cable_errors_per_hour", tally.per_hour(tally.cable_errors())},
          {"sent_bits_per_second", tally.bit_rate(tally.usage.sent_words)},
          {"received_bits_per_second", tally.bit_rate(tally.usage.received_words)},
          {"waits_per_second", tally.waits_per_second()},
          {"corrections_per_bit", correction_rate(tally.usage, rate)}};
}

std::string sum_up(const Tally& tally, LinkRate rate) {
  const ErrorCount errors = tally.cable_errors();
  const Span watched(tally.usage.watched_ms);
  std::string line =
      fmt::format("{} cable errors in the {} that were watched, or {} an hour", show(errors),
                  text::format_span(watched), three_digits(tally.per_hour(errors)));
  const auto symbols = static_cast<double>(tally.of(Counter::symbol_errors).count);
  if (symbols == 0 || !rate.known()) return line;
  return fmt::format("{}; a bit error rate of {:.1e} at {}", line,
                     symbols / (rate.bits_per_second() * in_seconds(watched)), rate);
}

void add_totals(Report& report, const BothEnds& total, LinkRate rate) {
  Table table{.columns = {"counter", "this port", "an hour", "far end", "an hour"}};
  for (const Counter counter : kErrorCounters) {
    const ErrorCount here = total.here.of(counter);
    const ErrorCount there = total.there.of(counter);
    if (!here.any() && !there.any()) continue;
    table.rows.push_back({std::string(name_of(counter)), total.here.shown(here),
                          three_digits(total.here.per_hour(here)), total.there.shown(there),
                          three_digits(total.there.per_hour(there))});
  }
  if (!table.rows.empty()) report.tables.push_back(std::move(table));
  report.details.emplace_back("port", tally_json(total.here, rate));
  report.details.emplace_back("far_end", tally_json(total.there, rate));
}

void add_steps(Report& report, const std::map<Time, BothEnds>& steps, LinkRate rate) {
  Table table{.columns = {"from", "watched", "cable errors", "an hour", "at far end", "discards",
                          "sent", "received", "waits/s"}};
  const bool has_fec = std::ranges::any_of(
      steps, [](const auto& step) { return step.second.here.usage.with_corrections_ms != 0; });
  if (has_fec) table.columns.emplace_back("corrected/bit");
  text::Json::Array listed;
  for (const auto& [start, ends] : steps) {
    const Tally& here = ends.here;
    table.rows.push_back(
        {local_time(start).substr(0, 16),
         here.usage.watched_ms == 0 ? "-" : text::format_span(Span(here.usage.watched_ms)),
         here.shown(here.cable_errors()), three_digits(here.per_hour(here.cable_errors())),
         ends.there.shown(ends.there.cable_errors()),
         here.shown(here.of(Counter::transmit_discards)),
         bit_rate_or_dash(here.bit_rate(here.usage.sent_words)),
         bit_rate_or_dash(here.bit_rate(here.usage.received_words)),
         three_digits(here.waits_per_second())});
    const auto corrected = correction_rate(here.usage, rate);
    if (has_fec) table.rows.back().push_back(corrected ? fmt::format("{:.1e}", *corrected) : "-");
    listed.emplace_back(text::Json::Object{{"from", os::timestamp(start)},
                                           {"port", tally_json(here, rate)},
                                           {"far_end", tally_json(ends.there, rate)}});
  }
  if (!steps.empty()) report.tables.push_back(std::move(table));
  report.details.emplace_back("steps", std::move(listed));
}

}  // namespace

Report History::port(Period period, const std::string& port, std::optional<Span> step) {
  const PortId id = reader_->select_port(port);
  const KnownLink* link = reader_->link_at(id);
  const LinkIds ends = link != nullptr ? reader_->ids_of(*link) : LinkIds(id, id);
  const PortId peer = ends.first == id ? ends.second : ends.first;
  Report report = reader_->begin_answer(reader_->describe(id, peer), period);
  const LinkRate rate = link != nullptr ? link->rate : LinkRate();
  if (!step) step = step_for(reader_->time_watched(period));

  BothEnds total;
  std::map<Time, BothEnds> steps;
  const auto tallies = [&](Bucket bucket, PortId end) {
    const Resolution row = {std::max(*step, bucket.span)};
    const auto side = end == id ? &BothEnds::here : &BothEnds::there;
    return std::array{&(total.*side), &(steps[row.start_of(bucket.start)].*side)};
  };
  reader_->each_usage(period, {id, peer}, [&](Bucket bucket, PortId end, const Usage& usage) {
    for (Tally* tally : tallies(bucket, end)) tally->usage += usage;
  });
  reader_->each_error(period, [&](Bucket bucket, PortId end, Counter counter, ErrorCount errors) {
    if (end != id && end != peer) return;
    for (Tally* tally : tallies(bucket, end)) {
      tally->errors.at(number(counter)) += errors;
      tally->retransmits = reader_->retransmits(end);
    }
  });

  if (total.here.usage.watched_ms != 0) {
    report.headlines.push_back(sum_up(total.here, rate));
  } else if (report.complete) {
    report.complete = false;
    report.add(
        rules::history_no_record, {reader_->catalog().place(id)},
        "the port's counters were not read twice in this period, so its errors are not known");
  }
  report.details.emplace_back("where", reader_->where(id, peer));
  add_totals(report, total, rate);
  add_steps(report, steps, rate);
  add_health_course(report, *reader_, period, {id, peer}, *step);
  return report;
}

}  // namespace ibwarden::monitor
