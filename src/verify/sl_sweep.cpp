#include <algorithm>

#include "checks.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "ibwarden/verify/rules.hpp"

namespace ibwarden::verify {
namespace {

std::vector<std::string> senders_cut_off(const Record& record, const Phase& sweep,
                                         std::size_t level) {
  std::vector<std::string> senders;
  for (std::size_t i = 0; i < sweep.senders.size(); ++i) {
    const auto carried = [&](const ProbeRecord& probe) {
      return probe.promise == level && was_answered(probe);
    };
    if (std::ranges::none_of(sweep.senders[i].probes, carried))
      senders.push_back(record.senders[i].label());
  }
  return senders;
}

}  // namespace

Report judge_sl_sweep(const Record& record, const Phase& sweep) {
  const Readings readings(record, sweep);
  Report report;
  Table& table =
      report.tables.emplace_back(Table{"", {"SL", "class", "carries traffic", "64-byte read"}});
  text::Json::Array levels;
  std::vector<unsigned> unused_and_dead;
  std::size_t working = 0;
  for (std::size_t i = 0; i < record.promises.size(); ++i) {
    const Promise& level = record.promises[i];
    const std::vector<std::string> cut_off = senders_cut_off(record, sweep, i);
    const std::chrono::duration<double> median = readings.round_trips(i).quantile(0.5);
    const bool carries = cut_off.empty();
    const bool nowhere = cut_off.size() == record.senders.size();
    working += carries ? 1 : 0;
    table.rows.push_back({std::to_string(number(level.sl)), level.name.empty() ? "-" : level.name,
                          carries ? "yes" : (nowhere ? "no" : "not from " + text::listed(cut_off)),
                          carries ? text::format_duration(median) : "-"});
    levels.emplace_back(
        text::Json::Object{{"sl", number(level.sl)},
                           {"class", level.name.empty() ? text::Json() : level.name},
                           {"carries_traffic", carries},
                           {"latency_seconds", carries ? median.count() : text::Json()}});
    if (!carries && level.name.empty()) unused_and_dead.push_back(number(level.sl));
    if (!carries && !level.name.empty()) {
      report.add(rules::verify_no_traffic, {},
                 fmt::format("{} ({}) carried nothing from {}", level.name, level.sl,
                             text::listed(cut_off)));
    }
  }
  if (working == 0) {
    report.findings.clear();
    report.add(rules::verify_no_traffic, {}, "no SL carried traffic from every sender").fix =
        "check that the hosts share a subnet and a partition, and on RoCE the GID index";
  } else if (!unused_and_dead.empty()) {
    report.add(rules::verify_dead_sl, {},
               "nothing got through on SL " + text::ranges(unused_and_dead));
  }
  if (record.receiver.port.ethernet) {
    report.not_checked.push_back({"each SL's own queue",
                                  "on RoCE the DSCP chooses the queue, and "
                                  "an SL without a class has DSCP 0"});
  }
  report.headlines = {fmt::format("{} of {} SLs carry traffic to {} and back", working,
                                  record.promises.size(), record.receiver.label())};
  report.summary = {{"receiver", record.receiver.label()}, {"working_service_levels", working}};
  report.details = {{"service_levels", std::move(levels)}};
  return report;
}

}  // namespace ibwarden::verify
