#include <algorithm>

#include "cable_counters.hpp"
#include "health_course.hpp"
#include "ibwarden/monitor/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "reader.hpp"

namespace ibwarden::monitor {
namespace {

// A steady error rate can vary by less than this factor by chance.
constexpr double kWorseBy = 2;
// A sound link needs corrections all the time, and more when it is warm. The floor is a hundredth
// of the rate at which the audit warns.
constexpr double kCorrectionsWorseBy = 10;
constexpr double kLeastCorrectionRate = 1e-7;

// One link in one period.
struct Conduct {
  ErrorCount errors;
  std::map<PortId, Usage> ends;
  std::map<PortId, HealthSum> health;
  Drops drops;

  std::optional<double> errors_per_hour() const {
    std::uint64_t longest = 0;
    for (const auto& [end, usage] : ends) longest = std::max(longest, usage.watched_ms);
    if (longest == 0) return std::nullopt;
    return static_cast<double>(errors.count) * 3.6e6 / static_cast<double>(longest);
  }
};

struct Trend {
  Conduct before;
  Conduct now;
  LinkRate rate;
  std::vector<Time> restarts;
  std::string
      first_rate;  // these three describe the later period, and are empty if nothing changed
  std::string last_rate;
  std::optional<Time> down_since;
};

using Trends = std::map<LinkIds, Trend>;

// A link counts symbol errors and recoveries while it trains after a restart. The restart may only
// be noticed some sweeps later.
bool is_training_noise(const Trend& trend, Bucket bucket, Counter counter) {
  return (counter == Counter::symbol_errors || counter == Counter::link_error_recoveries) &&
         std::ranges::any_of(trend.restarts, [&](Time noticed) {
           return noticed >= bucket.start && noticed < bucket.end() + std::chrono::minutes(5);
         });
}

void gather_errors(HistoryReader& reader, Period period, Period both, Trends& trends) {
  const auto trend_at = [&](PortId port) -> Trend& {
    const KnownLink* link = reader.link_at(port);
    Trend& trend = trends[link != nullptr ? reader.ids_of(*link) : LinkIds(port, port)];
    if (link != nullptr) trend.rate = link->rate;
    return trend;
  };
  const auto conduct = [&](Bucket bucket, PortId port) -> Conduct& {
    Trend& trend = trend_at(port);
    return bucket.end() > period.since ? trend.now : trend.before;
  };
  std::set<PortId> suspects = reader.ports_with_fec();
  reader.each_error(both, [&](Bucket bucket, PortId port, Counter counter, ErrorCount errors) {
    if (!blames_cable(counter, reader.retransmits(port)) ||
        is_training_noise(trend_at(port), bucket, counter))
      return;
    conduct(bucket, port).errors += errors;
    if (bucket.end() > period.since) suspects.insert(port);
  });
  reader.each_usage(both, suspects, [&](Bucket bucket, PortId port, const Usage& usage) {
    conduct(bucket, port).ends[port] += usage;
  });
  reader.each_health(both, [&](Bucket bucket, PortId port, const HealthSum& sum) {
    conduct(bucket, port).health[port] += sum;
  });
}

void gather_events(HistoryReader& reader, Period period, Period both, Trends& trends) {
  for (const DatedEvent& event : reader.events(both)) {
    if (!event.port || !event.peer) continue;
    Trend& trend = trends[{*event.port, *event.peer}];
    (event.time < period.since ? trend.before : trend.now).drops.count(event);
    if (event.kind == kinds::link_restarted) trend.restarts.push_back(event.time);
    if (event.time < period.since) continue;
    if (event.kind == kinds::link_down) trend.down_since = event.time;
    if (event.kind == kinds::link_up) trend.down_since.reset();
    if (event.kind == kinds::link_slower || event.kind == kinds::link_faster) {
      if (trend.first_rate.empty()) trend.first_rate = event.was;
      trend.last_rate = event.now;
    }
    if (event.kind == kinds::link_recabled) trend = {};
  }
}

// How a link is worse. The weight ranks it among the links that are worse in the same way.
struct Complaint {
  double weight = 0;
  std::string note;
};

std::optional<Complaint> more_errors(const Trend& trend, std::uint64_t least) {
  const auto before = trend.before.errors_per_hour();
  const double now = trend.now.errors_per_hour().value_or(0);
  const bool risen = trend.now.errors.count >= least && now >= kWorseBy * before.value_or(0);
  // A counter that has stopped hides any rise, so it is always reported.
  if (!risen && !trend.now.errors.saturated) return std::nullopt;
  return Complaint{
      now, fmt::format("{} errors, {} an hour{}; {}", show(trend.now.errors), three_digits(now),
                       trend.now.errors.saturated ? ", and a counter is saturated" : "",
                       !before                     ? "no earlier record"
                       : trend.before.errors.any() ? three_digits(before) + " an hour before"
                                                   : "none before")};
}

std::optional<Complaint> more_corrections(const Trend& trend) {
  std::optional<Complaint> worst;
  for (const auto& [end, usage] : trend.now.ends) {
    const auto earlier = trend.before.ends.find(end);
    if (earlier == trend.before.ends.end()) continue;
    const auto before = correction_rate(earlier->second, trend.rate);
    const double now = correction_rate(usage, trend.rate).value_or(0);
    if (!before || now < std::max(kLeastCorrectionRate, kCorrectionsWorseBy * *before)) continue;
    if (!worst || now > worst->weight)
      worst = {now, fmt::format("{:.1e} corrections per bit; {:.1e} before", now, *before)};
  }
  return worst;
}

std::optional<Complaint> more_bit_errors(const Trend& trend, const HistoryReader& reader) {
  std::optional<Complaint> worst;
  for (const auto& [end, sum] : trend.now.health) {
    const auto earlier = trend.before.health.find(end);
    const auto latest = reader.latest_health().find(end);
    const auto rise =
        worst_rise(earlier == trend.before.health.end() ? HealthSum() : earlier->second, sum,
                   latest == reader.latest_health().end() ? LatestHealth() : latest->second);
    if (rise && (!worst || rise->weight > worst->weight)) worst = {rise->weight, rise->note};
  }
  return worst;
}

// A rate needs two readings, and ports are read in turn, so some may have no rate yet.
void list_ports_without_rates(const HistoryReader& reader, const Trends& trends, Report& report) {
  const std::size_t lacking = std::ranges::count_if(reader.latest_health(), [&](const auto& each) {
    const KnownLink* link = reader.link_at(each.first);
    if (link == nullptr || !link->up) return false;
    const auto trend = trends.find(reader.ids_of(*link));
    return trend == trends.end() || !trend->second.now.health.contains(each.first);
  });
  if (lacking == 0) return;
  report.not_checked.push_back({"bit error rates at " + text::counted(lacking, "port"),
                                "their link health was not read twice in this period"});
}

// `scale` makes up for periods that were not watched equally long, and is 0 without an earlier one.
std::optional<Complaint> more_drops(const Trend& trend, double scale) {
  const std::uint64_t before = trend.before.drops.unexplained();
  const std::uint64_t now = trend.now.drops.unexplained();
  // A single drop may well be maintenance work.
  if (now < 2 || static_cast<double>(now) <= static_cast<double>(before) * scale)
    return std::nullopt;
  return Complaint{
      static_cast<double>(now),
      fmt::format("{}; {}", text::counted(now, "drop"),
                  scale == 0 ? "no earlier record" : text::with_commas(before) + " before")};
}

std::optional<Complaint> lower_rate(const Trend& trend) {
  const double was = parse_rate(trend.first_rate).value_or(LinkRate()).bits_per_second();
  const double now = parse_rate(trend.last_rate).value_or(LinkRate()).bits_per_second();
  if (now >= was) return std::nullopt;
  return Complaint{was - now, fmt::format("{}; it was {}", trend.last_rate, trend.first_rate)};
}

std::optional<Complaint> still_down(const Trend& trend) {
  if (!trend.down_since) return std::nullopt;
  return Complaint{in_seconds(trend.down_since->time_since_epoch()),
                   "since " + local_time(*trend.down_since)};
}

text::Json::Object conduct_json(const Conduct& conduct) {
  text::Json::Object json = {{"errors", conduct.errors.count},
                             {"saturated", conduct.errors.saturated},
                             {"errors_per_hour", conduct.errors_per_hour()},
                             {"drops", conduct.drops.unexplained()}};
  for (const ErrorStage stage : kErrorStages) {
    std::optional<double> highest;
    for (const auto& [end, sum] : conduct.health) highest = std::max(highest, sum.rate_of(stage));
    if (highest) json.emplace_back(fmt::format("{}_ber", stage), *highest);
  }
  return json;
}

}  // namespace

Report History::worse(Period period, std::uint64_t least_errors) {
  Report report = reader_->begin_answer("Links that got worse", period);
  const Period earlier = {period.since - period.length(), period.since};
  Trends trends;
  gather_events(*reader_, period, {earlier.since, period.until}, trends);
  gather_errors(*reader_, period, {earlier.since, period.until}, trends);
  const Span compared = reader_->time_watched(earlier);
  const double scale =
      compared == Span(0) ? 0 : in_seconds(reader_->time_watched(period)) / in_seconds(compared);
  report.headlines.push_back(
      compared == Span(0)
          ? fmt::format("The {} before were not watched, so all trouble counts as new",
                        text::format_span(period.length()))
          : fmt::format("Compared with the {} before, of which {} were watched",
                        text::format_span(period.length()), text::format_span(compared)));

  std::map<LinkIds, text::Json::Array> reasons;
  const auto complain = [&](const char* reason, std::string_view what, const auto& judge) {
    std::vector<std::pair<LinkIds, Complaint>> found;
    for (const auto& [link, trend] : trends) {
      if (auto complaint = judge(trend)) found.emplace_back(link, std::move(*complaint));
    }
    if (found.empty()) return;
    std::ranges::stable_sort(found, std::greater(),
                             [](const auto& each) { return each.second.weight; });
    Places places;
    for (const auto& [link, complaint] : found) {
      reader_->add_link(places, link, complaint.note);
      reasons[link].emplace_back(reason);
    }
    report.add(rules::history_worse, std::move(places),
               fmt::format("{} {}", text::counted(found.size(), "link"), what));
  };
  complain("errors", "with more errors from the cable",
           [&](const Trend& trend) { return more_errors(trend, least_errors); });
  complain("corrections", "with far more error correction", more_corrections);
  complain("bit-errors", "with a far higher bit error rate",
           [&](const Trend& trend) { return more_bit_errors(trend, *reader_); });
  complain("drops", "went down more often, not counting restarts of a node",
           [&](const Trend& trend) { return more_drops(trend, scale); });
  complain("slower", "became slower", lower_rate);
  complain("down", "went down and stayed down", still_down);
  list_ports_without_rates(*reader_, trends, report);

  if (report.findings.empty() && reader_->time_watched(period) == Span(0)) {
    report.complete = false;
    report.add(rules::history_no_record, {},
               "this period does not hold two sweeps in a row, so there is nothing to compare");
  }
  reader_->note_blind_spots(report, period);

  text::Json::Array links;
  for (const auto& [link, why] : reasons) {
    links.emplace_back(text::Json::Object{{"where", reader_->where(link.first, link.second)},
                                          {"reasons", why},
                                          {"before", conduct_json(trends[link].before)},
                                          {"now", conduct_json(trends[link].now)}});
  }
  report.details.emplace_back("links", std::move(links));
  return report;
}

}  // namespace ibwarden::monitor
