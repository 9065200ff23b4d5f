#include "ibwarden/perf/review.hpp"

#include <algorithm>

#include "ibwarden/perf/columns.hpp"
#include "ibwarden/perf/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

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
  // What each carries before PCIe's own headers, which take up to a quarter.
  constexpr std::array<std::pair<double, std::string_view>, 4> kSlots = {
      {{3.94e9, "PCIe 3.0 x4"},
       {7.88e9, "PCIe 3.0 x8"},
       {15.75e9, "PCIe 4.0 x8 or 3.0 x16"},
       {31.5e9, "PCIe 5.0 x8 or 4.0 x16"}}};
  for (const auto& [raw, name] : kSlots) {
    if (bytes_per_second >= 0.75 * raw && bytes_per_second <= 1.1 * raw) {
      return fmt::format("; that is about what a {} slot carries", name);
    }
  }
  return "";
}

void review_bandwidth(const Session& session, Report& report) {
  const Result* writes = best_of(session, {Operation::write, false});
  const Result* reads = best_of(session, {Operation::read, false});
  const double link =
      std::min(session.client.port.bits_per_second, session.server.port.bits_per_second);
  if (writes == nullptr || link == 0) {
    report.not_checked.push_back({"bandwidth against the link's rate",
                                  "that takes plain writes of 64 KiB or more, and a known rate"});
    return;
  }
  const double line_rate =
      link / 8 * writes->mtu / (writes->mtu + traffic::framing_of(session.client.port).on_wire);
  if (const double reached = writes->bytes_per_second(); reached < 0.9 * line_rate) {
    report.add(rules::perf_low_bandwidth, {},
               fmt::format("writes reach {}, {:.0f}% of the {} that {} carries{}",
                           megabytes(reached), 100 * reached / line_rate, megabytes(line_rate),
                           text::format_bit_rate(link), slot_that_limits(reached)));
  }
  if (reads != nullptr && reads->bytes_per_second() < 0.65 * writes->bytes_per_second()) {
    report.add(rules::perf_slow_reads, {},
               fmt::format("reads reach {} and writes {}, which suggests flow control",
                           figure_of(*reads), figure_of(*writes)));
  }
}

void review_latency(const Session& session, Report& report) {
  std::vector<std::string> slow;
  for (const Operation operation : {Operation::send, Operation::write, Operation::read}) {
    const Result* best = best_of(session, {operation, true});
    const double suspect = operation == Operation::read ? 2.5 : 2;
    if (best == nullptr || best->latency.typical <= suspect) continue;
    slow.push_back(fmt::format("a {} takes {}, and over {:g} us is suspect", to_string(operation),
                               figure_of(*best), suspect));
  }
  if (!slow.empty()) report.add(rules::perf_high_latency, {}, text::join(slow, "; "));
}

void compare(const Session& session, const Session& baseline, double tolerance, Report& report) {
  Table& table = report.tables.front();
  table.columns.insert(table.columns.end(), {"baseline", "better by"});
  std::vector<std::string> worse;
  std::size_t unmatched = 0;
  for (std::size_t i = 0; i < session.results.size(); ++i) {
    const Result& result = session.results[i];
    const auto before = std::ranges::find(baseline.results, result.conditions, &Result::conditions);
    if (before == baseline.results.end()) {
      ++unmatched;
      continue;
    }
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
    report.not_checked.push_back({text::counted(unmatched, "result") + " against the baseline",
                                  "it has none of the same test, size and settings"});
  }
  if (unmatched == session.results.size()) report.complete = false;
}

}  // namespace

double gain_over(const Result& result, const Result& before) {
  const auto growth = [](double now, double then) { return then == 0 ? 0 : now / then - 1; };
  return result.conditions.test.latency
             ? -growth(result.latency.typical, before.latency.typical)
             : growth(result.bytes_per_second(), before.bytes_per_second());
}

Report review(const Session& session, const Session* baseline, double tolerance) {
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
    review_latency(session, report);
  }
  if (baseline != nullptr) compare(session, *baseline, tolerance, report);
  report.charts = charts_of(session, baseline, tolerance);
  return report;
}

}  // namespace ibwarden::perf
