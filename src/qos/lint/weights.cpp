#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ibwarden/text/strings.hpp"
#include "lint/checks.hpp"

namespace ibwarden::qos {
namespace {

// One kind of port, with its tables as the file has them and as the port would hold them.
struct ArbitratingPort {
  const PortProfile& profile;
  const opensm::TableSet& written;
  const PortService& service;
  const Arbiter& arbiter;
};

void find_cut_entries(const ArbitratingPort& port, PortFindings& findings) {
  static const ArbitrationTable stock_low = opensm::parse_options("", "").table_sets[0].low.value;
  const opensm::PortFacts& facts = port.profile.facts;
  const auto check = [&](const char* name, const opensm::Setting<ArbitrationTable>& table,
                         unsigned cut, unsigned capacity) {
    if (cut == 0 || !table.given()) return;
    findings.add(port.profile,
                 {&rules::qos_truncated,
                  table.value == stock_low ? Severity::info : Severity::warning,
                  fmt::format("the {} table is cut: {} of its {} entries never reach{} the port",
                              name, cut, table.value.size(), cut == 1 ? "es" : ""),
                  {table.where},
                  fmt::format("keep it to {} entries", std::min(capacity, 32U)),
                  fmt::format("that hold {} entries", capacity)});
  };
  check("high", port.written.high, port.service.program.high_entries_cut, facts.high_capacity);
  check("low", port.written.low, port.service.program.low_entries_cut, facts.low_capacity);
}

void find_unbounded_priority(const ArbitratingPort& port, PortFindings& findings) {
  const Lanes high = lanes_of(port.arbiter.high) & mapped_lanes(port.service);
  const Lanes low = lanes_of(port.arbiter.low) & mapped_lanes(port.service) & ~high;
  if (port.arbiter.high_limit != kUnboundedHighLimit || high.none() || low.none()) return;
  findings.add(
      port.profile,
      {&rules::qos_starved,
       Severity::warning,
       fmt::format("the high limit of 255 is unbounded, so traffic on {} can stop {} completely",
                   lane_list(high), lane_list(low)),
       {port.written.high_limit.where, port.written.high.where},
       "set the high limit to 254 or less"});
}

void find_uncertain_weights(const ArbitratingPort& port, PortFindings& findings) {
  const auto got =
      shares({.low = port.arbiter.low, .mtu = port.arbiter.mtu}, mapped_lanes(port.service));
  const auto* widest =
      std::ranges::max_element(got, {}, [](Span one) { return one.most - one.least; });
  if (!port.written.low.given() || widest->most - widest->least <= 2 * kShareTolerance) return;
  findings.add(port.profile,
               {&rules::qos_share_uncertain,
                Severity::info,
                fmt::format("VL{} gets {} of the low table, depending on how the hardware counts "
                            "weights at an MTU of {}",
                            widest - got.data(), as_percent(*widest), port.arbiter.mtu),
                {port.written.low.where}});
}

void find_missed_shares(const Policy& policy, const ArbitratingPort& port, PortFindings& findings) {
  std::map<VirtualLane, std::vector<const TrafficClass*>> on_lane;
  Lanes busy;
  for (const TrafficClass& traffic : policy.classes) {
    if (port.service.drops(traffic.sl) || port.service.starves(traffic.sl)) return;
    const VirtualLane lane = port.service.lane(traffic.sl);
    on_lane[lane].push_back(&traffic);
    if (traffic.share) busy.set(number(lane));
  }
  // Folded lanes are a finding already, and the cause of whatever is missed.
  const auto folds = [&](const auto& entry) { return entry.second.size() > 1; };
  if (policy.tables.empty() && std::ranges::any_of(on_lane, folds)) return;
  const auto got = shares(port.arbiter, busy);
  std::vector<std::string> misses;
  std::vector<FilePlace> where;
  for (const auto& [lane, classes] : on_lane) {
    double asked = 0;
    for (const TrafficClass* traffic : classes) asked += traffic->share.value_or(0);
    const Span span = got.at(number(lane));
    const std::string& name = classes.front()->name;
    const bool needs_high_table = classes.front()->high_priority && policy.fabric.high_table;
    if (std::max(asked - span.least, span.most - asked) > kShareTolerance) {
      misses.push_back(fmt::format("'{}'{} gets {} instead of {}", name,
                                   classes.size() > 1 ? " with the others on its lane" : "",
                                   as_percent(span), as_percent({asked, asked})));
    } else if (needs_high_table && !lanes_of(port.arbiter.high)[number(lane)]) {
      misses.push_back(fmt::format("'{}' is not in the high-priority table", name));
    } else {
      continue;
    }
    where.push_back(classes.front()->place);
  }
  if (misses.empty()) return;
  findings.add(port.profile,
               {&rules::qos_share_missed, Severity::warning, text::listed(misses), where,
                policy.tables.empty() ? "" : "change the raw tables, or remove them"});
}

}  // namespace

Lanes mapped_lanes(const PortService& service) {
  Lanes lanes;
  for (const VirtualLane lane : service.lanes) lanes.set(number(lane));
  return lanes;
}

std::string lane_list(Lanes lanes) {
  std::vector<std::string> names;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    if (lanes[lane]) names.push_back(to_string(VirtualLane(lane)));
  }
  return text::listed(names);
}

void lint_arbitration(const Subject& subject, Report& report) {
  PortFindings findings(subject);
  // Such a table is sized for the largest port, and is designed to work when smaller ports cut it.
  const bool fills_tables =
      subject.policy && !subject.policy->fabric.high_table && subject.policy->tables.empty();
  for (const PortProfile& profile : subject.target.profiles) {
    const auto service = service_of(subject.config.options, profile.facts, subject.target.mtu);
    if (!service || !service->arbiter || !profile.carries_data()) continue;
    const ArbitratingPort port{profile, subject.config.options.tables(profile.facts.kind), *service,
                               *service->arbiter};
    if (!fills_tables) find_cut_entries(port, findings);
    find_unbounded_priority(port, findings);
    find_uncertain_weights(port, findings);
    if (!subject.policy) continue;
    find_missed_shares(*subject.policy, port, findings);
    if (!profile.is_aggregation_link) lint_waits(subject, profile, *service, findings);
  }
  findings.report_to(report);
  lint_switch_firmware(subject, report);
}

}  // namespace ibwarden::qos
