#include "trace/other_ways.hpp"

#include <algorithm>
#include <set>

#include "ibwarden/audit/route_rules.hpp"
#include "ibwarden/fabric/by_cause.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/text/strings.hpp"
#include "routes/fate.hpp"
#include "trace/hops.hpp"

namespace ibwarden::audit::tracing {

OtherWaysTrace::OtherWaysTrace(const Snapshot& snapshot, const Route& route, const OtherWays& ways,
                               ServiceLevel sl,
                               const std::vector<std::optional<Treatment>>& on_route)
    : snapshot_(snapshot),
      route_(route),
      ways_(ways),
      sl_(sl),
      on_route_(on_route),
      treatments_(treatments_at(snapshot, ways.turns(), sl)) {}

bool OtherWaysTrace::leaves_doubt() const {
  const auto stops = [](const auto& hop) { return hop && !hop->is_served(); };
  return !ways_.stops.empty() || std::ranges::any_of(treatments_, stops);
}

void OtherWaysTrace::report_to(Report& report) const {
  if (ways_.empty()) return;
  describe(report);
  add_other_hops(report, snapshot_, ways_, treatments_);
  report_stops(report);
  report_lanes(report);
}

void OtherWaysTrace::describe(Report& report) const {
  std::set<PortRef> outputs;
  for (const OtherWays::Hop& hop : ways_.hops) outputs.insert(hop.turn.output);
  for (const PortRef output : route_.outputs()) outputs.erase(output);
  if (outputs.empty()) return;
  std::vector<LinkRate> rates;
  rates.reserve(outputs.size());
  for (const PortRef output : outputs) rates.push_back(snapshot_.fabric.link_at(output).rate);
  const LinkRate slowest = *std::ranges::min_element(rates, {}, &LinkRate::bits_per_second);
  std::string line = fmt::format("{} is routed adaptively, so its packets may also take {}", sl_,
                                 text::counted(outputs.size(), "other cable"));
  if (slowest.known()) {
    const bool all_alike = std::ranges::count(rates, slowest) == std::ssize(rates);
    line += (all_alike ? " at " : ", the slowest at ") + with_bit_rate(slowest);
  }
  report.headlines.push_back(std::move(line));
}

void OtherWaysTrace::report_stops(Report& report) const {
  Places dropping;
  Places unknown;
  for (const auto& [fate, port] : ways_.stops) {
    routes::add_stop(is_unknown(fate) ? unknown : dropping, snapshot_.fabric, port,
                     std::string(routes::what_it_does(fate)));
  }
  if (!dropping.empty()) {
    report.add(
        rules::route_possible_drop, std::move(dropping),
        fmt::format(
            "adaptive routing may send packets for LID {} to a switch that does not pass them on",
            route_.destination.lid));
  }
  // If the report is incomplete already, a gap says why.
  if (unknown.empty() || !std::exchange(report.complete, false)) return;
  report
      .add(rules::scan_incomplete, std::move(unknown),
           fmt::format(
               "adaptive routing may use these switches, and where they send LID {} is not known",
               route_.destination.lid))
      .fix = "take the topology and every switch's table again, or trace on the live fabric";
}

// Each hop is compared with the route of the forwarding tables, as if it were one more hop of that
// route.
void OtherWaysTrace::report_lanes(Report& report) const {
  ByCause<Cause, std::pair<std::set<unsigned>, std::set<PortRef>>> by_cause;
  std::vector<std::optional<Treatment>> path = on_route_;
  path.emplace_back();
  for (std::size_t i = 0; i < treatments_.size(); ++i) {
    path.back() = treatments_[i];
    const auto cause = cause_at(treatments_[i], demotions(path).back());
    if (!cause) continue;
    by_cause[*cause].first.insert(ways_.hops[i].number);
    by_cause[*cause].second.insert(ways_.hops[i].turn.output);
  }
  for (const auto& [cause, where] : by_cause) {
    const auto& [hops, outputs] = where;
    Places places;
    for (const PortRef output : outputs) add_cable(places, snapshot_.fabric, output);
    report.add(*cause.first, std::move(places),
               fmt::format("at hop{} {} of a path that adaptive routing may take, {} {}",
                           hops.size() == 1 ? "" : "s", text::ranges({hops.begin(), hops.end()}),
                           sl_, cause.second));
  }
}

}  // namespace ibwarden::audit::tracing
