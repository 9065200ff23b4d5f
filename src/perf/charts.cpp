#include <algorithm>

#include "ibwarden/perf/review.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::perf {
namespace {

double plotted(const Result& result) {
  return result.conditions.test.latency ? result.latency.typical / 1e6 : result.bytes_per_second();
}

const Result* counterpart_in(const Session* baseline, const Result& result) {
  if (baseline == nullptr) return nullptr;
  const auto found = std::ranges::find(baseline->results, result.conditions, &Result::conditions);
  return found != baseline->results.end() ? &*found : nullptr;
}

SeriesChart sweep_chart(const std::vector<Result>& results, const Session* baseline,
                        double tolerance) {
  const Test test = results.front().conditions.test;
  const ChartAxis y = test.latency ? ChartAxis{"median latency", AxisUnit::seconds, true}
                                   : ChartAxis{"average bandwidth", AxisUnit::bytes_per_second};
  Series now{"this run"};
  Series then{.name = "baseline", .baseline = true};
  for (const Result& result : results) {
    const auto size = static_cast<double>(result.conditions.size);
    const Result* before = counterpart_in(baseline, result);
    now.points.push_back(
        {size, plotted(result), before != nullptr && gain_over(result, *before) < -tolerance});
    if (before != nullptr) then.points.push_back({size, plotted(*before)});
  }
  SeriesChart chart{to_string(test), y.name, {"message size", AxisUnit::bytes, true}, y};
  if (!then.points.empty()) chart.series.push_back(std::move(then));
  chart.series.push_back(std::move(now));
  return chart;
}

Distribution spread_of(const Result& result, std::string_view suffix) {
  const auto at = [](double part, double microseconds) {
    return Quantile{part, FractionalSeconds(microseconds / 1e6)};
  };
  const Latency& latency = result.latency;
  return {
      fmt::format("{}, {}{}", to_string(result.conditions.test),
                  text::counted(result.conditions.size, "byte"), suffix),
      {at(0, latency.min), at(0.5, latency.typical), at(0.99, latency.p99), at(1, latency.max)}};
}

}  // namespace

std::vector<Chart> charts_of(const Session& session, const Session* baseline, double tolerance) {
  std::vector<Chart> charts;
  DistributionChart spreads{"Latency", "a send or a write is half a round trip; logarithmic scale"};
  for (const Test test : kTests) {
    std::vector<Result> results = session.results;
    std::erase_if(results, [&](const Result& result) { return result.conditions.test != test; });
    std::ranges::stable_sort(results, {}, [](const Result& one) { return one.conditions.size; });
    if (results.size() > 1) charts.emplace_back(sweep_chart(results, baseline, tolerance));
    if (results.empty() || !test.latency) continue;
    spreads.rows.push_back(spread_of(results.front(), ""));
    if (const Result* before = counterpart_in(baseline, results.front())) {
      spreads.rows.back().missed = gain_over(results.front(), *before) < -tolerance;
      spreads.rows.push_back(spread_of(*before, ", baseline"));
    }
  }
  if (!spreads.rows.empty()) charts.emplace_back(std::move(spreads));
  return charts;
}

}  // namespace ibwarden::perf
