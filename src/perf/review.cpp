#include "ibwarden/perf/review.hpp"

#include <algorithm>

#include "ibwarden/perf/columns.hpp"
#include "ibwarden/perf/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "ibwarden/traffic/slots.hpp"

namespace ibwarden::perf {
namespace {

using traffic::Operation;

std::string megabytes(double bytes_per_second) {
  return fmt::format("{:.2f} MB/s", bandwidth_in(bytes_per_second, false));
}

std::string figure_of(const Result& result) {
  return result.conditions.test.latency ? fmt::format("{:.2f} us", result.latency.typical)
                                        : megabytes(result.bytes_per_second());
}

// The best result of a test, among those that the rules of thumb are about.
const Result* best_of(const Session& session, Test test) {
  const Result* best = nullptr;
  for (const Result& result : session.results) {
    const Conditions& how = result.conditions;
    const bool plain = !how.both_ways && !how.paced && !how.checked && !how.events;
    if (how.test != test || !plain || (test.latency ? how.size > 64 : how.size < 65536)) continue;
    if (best == nullptr || gain_over(result, *best) > 0) best = &result;
  }
  return best;
}

std::string slot_that_limits(double bytes_per_second) {
  const std::string slot = traffic::slot_that_carries(bytes_per_second);
  return slot.empty() ? "" : "; that is about what a " + slot + " slot carries";
}

// In bits a second.
double rate_for(const traffic::PortInfo& port, std::uint32_t queue_pairs) {
  const auto member = port.bond_member_bits_per_second;
  return member ? std::min(port.bits_per_second, *member * queue_pairs) : port.bits_per_second;
}

// A QP can have only 16 reads outstanding, which no longer fill the link at XDR.
double most_of_reads(const Result& reads, const Result& writes, Report& report) {
  constexpr double kReadsOfOneQp = 35e9;
  const double limit = kReadsOfOneQp * reads.conditions.queue_pairs;
  if (limit >= writes.bytes_per_second()) return writes.bytes_per_second();
  report.not_checked.push_back(
      {"whether reads can fill the link", "one QP's reads peak near 35 GB/s; -q gives more QPs"});
  return limit;
}

void review_bandwidth(const Session& session, Report& report) {
  const Result* writes = best_of(session, {Operation::write, false});
  const Result* reads = best_of(session, {Operation::read, false});
  const std::uint32_t queue_pairs = writes != nullptr ? writes->conditions.queue_pairs : 1;
  const double link = std::min(rate_for(session.client.port, queue_pairs),
                               rate_for(session.server.port, queue_pairs));
  if (writes == nullptr || link == 0) {
    report.not_checked.push_back(
        {"bandwidth against the link's rate",
         "this check needs plain writes of 64 KiB or more, and a known link rate"});
    return;
  }
  const auto [slower, faster] =
      std::minmax(session.client.port.bits_per_second, session.server.port.bits_per_second);
  if (slower < faster) {
    report.not_checked.push_back(
        {"bandwidth above " + text::format_bit_rate(slower),
         fmt::format("one port runs at that rate and the other at {}; if they should be alike, run "
                     "'ibwarden host check' on both hosts",
                     text::format_bit_rate(faster))});
  }
  if (link < slower) {
    report.not_checked.push_back(
        {"the bond's other members", "one QP uses one member; -q gives more QPs"});
  }
  const double line_rate =
      link / 8 * writes->mtu / (writes->mtu + traffic::framing_of(session.client.port).on_wire);
  if (const double reached = writes->bytes_per_second(); reached < 0.9 * line_rate) {
    report.add(rules::perf_low_bandwidth, {},
               fmt::format("writes reach {}, {:.0f}% of the {} that {} carries{}",
                           megabytes(reached), 100 * reached / line_rate, megabytes(line_rate),
                           text::format_bit_rate(link), slot_that_limits(reached)));
  }
  if (reads != nullptr &&
      reads->bytes_per_second() < 0.65 * most_of_reads(*reads, *writes, report)) {
    report.add(rules::perf_slow_reads, {},
               fmt::format("reads reach {} and writes {}, which suggests flow control",
                           figure_of(*reads), figure_of(*writes)));
  }
}

// In microseconds. The healthy figures are those that DeepSeek published for its cluster: 2.8
// within a leaf and 3.7 across leaves on InfiniBand, and 3.6 and 5.6 on RoCE.
double latency_limit(Operation operation, bool is_roce, unsigned switches) {
  constexpr double kMargin = 1.25;
  const double first_switch = is_roce ? 3.6 : 2.8;
  const double further = (is_roce ? 1.0 : 0.45) * (switches - 1);
  // A read's figure is a whole round trip, but it needs no CPU at the far end.
  if (operation == Operation::read) return kMargin * (1.25 * first_switch + 2 * further);
  return kMargin * (first_switch + further);
}

void review_latency(const Session& session, std::optional<unsigned> known_switches,
                    Report& report) {
  constexpr unsigned kAcrossLeaves = 3;
  const unsigned switches = known_switches.value_or(kAcrossLeaves);
  const bool is_roce = session.client.port.ethernet;
  const std::string path = fmt::format("{} across {}", medium_of(session.client.port),
                                       text::counted(switches, "switch"));
  std::vector<std::string> slow;
  bool rests_on_assumption = false;
  bool has_judged = false;
  for (const Operation operation : {Operation::send, Operation::write, Operation::read}) {
    const Result* best = best_of(session, {operation, true});
    if (best == nullptr) continue;
    has_judged = true;
    const double limit = latency_limit(operation, is_roce, switches);
    if (best->latency.typical > limit) {
      slow.push_back(fmt::format("a {} takes {}, and over {:.1f} us is suspect on {}",
                                 to_string(operation), figure_of(*best), limit, path));
    }
    rests_on_assumption |= best->latency.typical > latency_limit(operation, is_roce, 1);
  }
  if (!has_judged) {
    report.not_checked.push_back({"latency against the usual limits",
                                  "the limits are for messages of 64 bytes or less; leave out -s"});
  }
  if (!slow.empty()) report.add(rules::perf_high_latency, {}, text::join(slow, "; "));
  if (known_switches || !rests_on_assumption) return;
  report.not_checked.push_back(
      {"latency against the path's real length",
       "the path is assumed to cross 3 switches; give the real number with --hops"});
}

bool has_figure(const Result& result) {
  return (result.conditions.test.latency ? result.latency.typical : result.messages_per_second) > 0;
}

void compare(const Session& session, const Session& baseline, double tolerance, Report& report) {
  report.headlines.push_back(fmt::format("baseline: {} {} -> {} {}, {}", baseline.client.host,
                                         baseline.client.port.device, baseline.server.host,
                                         baseline.server.port.device, baseline.started));
  Table& table = report.tables.front();
  table.columns.insert(table.columns.end(), {"baseline", "better by"});
  std::vector<std::string> worse;
  std::size_t unmatched = 0;
  std::vector<Test> compared;
  for (std::size_t i = 0; i < session.results.size(); ++i) {
    const Result& result = session.results[i];
    const auto before = std::ranges::find(baseline.results, result.conditions, &Result::conditions);
    if (before == baseline.results.end() || !has_figure(*before)) {
      ++unmatched;
      continue;
    }
    compared.push_back(result.conditions.test);
    const double gain = gain_over(result, *before);
    table.rows[i].insert(table.rows[i].end(),
                         {figure_of(*before), fmt::format("{:+.1f}%", 100 * gain)});
    if (gain >= -tolerance) continue;
    worse.push_back(fmt::format("{} of {} bytes is {}, and was {}",
                                to_string(result.conditions.test), result.conditions.size,
                                figure_of(result), figure_of(*before)));
  }
  if (!worse.empty()) {
    report.add(rules::perf_regression, {},
               fmt::format("since {}: {}", baseline.started, text::join(worse, "; ")));
  }
  if (unmatched != 0) {
    report.not_checked.push_back(
        {text::counted(unmatched, "result") + " against the baseline",
         "the baseline has no result with the same test, size and settings"});
  }
  const auto was_not_run = [&](const Result& before) {
    return std::ranges::count(session.results, before.conditions, &Result::conditions) == 0;
  };
  if (const auto left = std::ranges::count_if(baseline.results, was_not_run); left != 0) {
    report.not_checked.push_back({text::counted(left, "result") + " of the baseline",
                                  "this run has no result with the same test, size and settings"});
  }
  // A test that was compared at no size may have got worse unseen. A finding keeps its exit status.
  const auto was_compared = [&](const Result& result) {
    return std::ranges::count(compared, result.conditions.test) != 0;
  };
  const bool lacks_a_test = !std::ranges::all_of(session.results, was_compared);
  if (compared.empty() || (lacks_a_test && report.findings.empty())) report.complete = false;
}

}  // namespace

double gain_over(const Result& result, const Result& before) {
  const auto growth = [](double now, double then) { return then == 0 ? 0 : now / then - 1; };
  return result.conditions.test.latency
             ? -growth(result.latency.typical, before.latency.typical)
             : growth(result.bytes_per_second(), before.bytes_per_second());
}

Report review(const Session& session, const Session* baseline, double tolerance,
              std::optional<unsigned> switches) {
  Report report = report_on(session);
  const traffic::PortInfo& slowest =
      (session.client.port.software ? session.client : session.server).port;
  const bool software = slowest.software;
  report.headlines = {
      fmt::format("{} {} -> {} {}{}, {}", session.client.host, session.client.port.device,
                  session.server.host, session.server.port.device,
                  software ? " (" + medium_of(slowest) + ")" : "", session.started)};
  Table& table =
      report.tables.emplace_back(Table{"", {"test", "bytes", "average or median", "p99"}});
  for (const Result& result : session.results) {
    const Conditions& how = result.conditions;
    table.rows.push_back({to_string(how.test), std::to_string(how.size), figure_of(result),
                          how.test.latency ? fmt::format("{:.2f} us", result.latency.p99) : ""});
  }
  if (software) {
    report.not_checked.push_back(
        {"the rules of thumb", "they are for adapters, not for " + medium_of(slowest)});
  } else {
    review_bandwidth(session, report);
    review_latency(session, switches, report);
  }
  if (baseline != nullptr) compare(session, *baseline, tolerance, report);
  report.charts = charts_of(session, baseline, tolerance);
  return report;
}

}  // namespace ibwarden::perf
