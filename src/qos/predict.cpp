#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"
#include "lint/checks.hpp"

namespace ibwarden::qos {
namespace {

// A policy's class, or the SLs that a site's files put on one lane.
struct Flow {
  std::string name;
  std::vector<unsigned> levels;
  VirtualLane lane{};
  std::optional<double> asked;
  bool is_idle = false;
  bool is_class = true;
  bool has_priority_turns = false;  // high priority, which the low table gives it
};

struct Forecast {
  Flow flow;
  bool is_high = false;  // its lane, by either table
  bool is_in_high_table = false;
  bool shares_lane = false;
  Span guaranteed;  // of what the high-priority lanes leave; for one of those, of the link
  Span all_busy;
  Span others_idle;
  Span wait;  // in bytes, with the high-priority lanes quiet unless it is one of them
  Span wait_all_busy;
};

std::vector<Flow> flows_of(const Subject& subject, const PortService& service) {
  std::vector<Flow> flows;
  if (subject.policy) {
    for (const TrafficClass& traffic : subject.policy->classes) {
      flows.push_back({.name = traffic.name,
                       .levels = {number(traffic.sl)},
                       .lane = service.lane(traffic.sl),
                       .asked = traffic.share,
                       .has_priority_turns = subject.policy->has_priority_turns(traffic)});
    }
    return flows;
  }
  for (unsigned sl = 0; sl < kServiceLevels; ++sl) {
    const VirtualLane lane = service.lanes.at(sl);
    auto flow = std::ranges::find(flows, lane, &Flow::lane);
    if (flow == flows.end()) {
      flow = flows.insert(flow, {.name = fmt::format("SL{}", sl), .lane = lane, .is_class = false});
    }
    flow->levels.push_back(sl);
  }
  return flows;
}

void mark_idle(std::vector<Flow>& flows, const std::vector<std::string>& idle) {
  for (const std::string& name : idle) {
    const auto is_named = [&](const Flow& flow) {
      return text::equal_ignoring_case(flow.name, name) ||
             std::ranges::any_of(flow.levels, [&](unsigned sl) {
               return text::equal_ignoring_case(to_string(ServiceLevel(sl)), name);
             });
    };
    const auto flow = std::ranges::find_if(flows, is_named);
    if (flow != flows.end()) {
      flow->is_idle = true;
      continue;
    }
    std::vector<std::string> known;
    known.reserve(flows.size());
    for (const Flow& one : flows) known.push_back(one.name);
    throw Error(fmt::format("there is no class '{}'", name),
                "give --idle " + text::listed(known, "or"));
  }
}

std::vector<Forecast> forecast(const std::vector<Flow>& flows, const Arbiter& arbiter) {
  Lanes busy;
  Lanes favoured;
  Lanes ordinary;
  for (const Flow& flow : flows) {
    if (flow.is_idle) continue;
    busy.set(number(flow.lane));
    (flow.has_priority_turns ? favoured : ordinary).set(number(flow.lane));
  }
  // If a high-priority class shares its lane with an ordinary class, the lane counts as ordinary.
  const Lanes high = lanes_of(arbiter.high) | (favoured & ~ordinary);
  std::vector<Forecast> forecasts;
  for (const Flow& flow : flows) {
    if (flow.is_idle) continue;
    const unsigned lane = number(flow.lane);
    const Lanes rivals = high[lane] ? busy : busy & ~high;
    Forecast one{.flow = flow,
                 .is_high = high[lane],
                 .is_in_high_table = lanes_of(arbiter.high)[lane],
                 .shares_lane = std::ranges::count_if(flows,
                                                      [&](const Flow& other) {
                                                        return other.lane == flow.lane &&
                                                               !other.is_idle;
                                                      }) > 1,
                 .guaranteed = shares(arbiter, rivals).at(lane),
                 .all_busy = shares(arbiter, busy).at(lane),
                 .others_idle = shares(arbiter, Lanes().set(lane)).at(lane),
                 .wait = worst_wait(arbiter, flow.lane, rivals),
                 .wait_all_busy = worst_wait(arbiter, flow.lane, busy)};
    // The arbiter does not tell apart the classes on one lane.
    if (one.shares_lane) one.guaranteed.least = one.all_busy.least = 0;
    forecasts.push_back(std::move(one));
  }
  return forecasts;
}

std::string as_wait(Span bytes, double link_rate) {
  const auto time = [&](double amount) {
    if (std::isinf(amount)) return std::string("for ever");
    return amount == 0
               ? "none"
               : text::format_duration(std::chrono::duration<double>(amount * 8 / link_rate));
  };
  const std::string least = time(bytes.least);
  return least == time(bytes.most) ? least : least + " to " + time(bytes.most);
}

// An endless wait is null.
text::Json span_json(Span span, double scale = 1) {
  const auto end = [&](double value) {
    return std::isinf(value) ? text::Json() : text::Json(value * scale);
  };
  return text::Json::Object{{"min", end(span.least)}, {"max", end(span.most)}};
}

std::string table_serving(const Forecast& one) {
  if (one.flow.lane == kManagementLane) return "dropped";
  if (one.others_idle.most == 0) return "starved";
  if (one.is_in_high_table) return "high";
  return one.is_high ? "low, often" : "low";
}

std::vector<std::string> row_of(const Forecast& one, double link_rate) {
  const Flow& flow = one.flow;
  return {flow.name,
          text::ranges(flow.levels),
          fmt::format("{}{}", number(flow.lane), one.shares_lane ? " (shared)" : ""),
          table_serving(one),
          flow.asked ? as_percent({*flow.asked, *flow.asked}) : "-",
          as_percent(one.guaranteed),
          as_percent(one.all_busy),
          as_percent(one.others_idle),
          as_wait(one.wait, link_rate),
          as_wait(one.wait_all_busy, link_rate)};
}

text::Json json_of(const Forecast& one, double link_rate) {
  const Flow& flow = one.flow;
  return text::Json::Object{
      {"name", flow.name},
      {"sl", flow.levels.front()},
      {"sls", text::Json::Array(flow.levels.begin(), flow.levels.end())},
      {"vl", number(flow.lane)},
      {"priority", one.is_high ? "high" : "low"},
      {"table", one.is_in_high_table ? "high" : "low"},
      {"shares_lane", one.shares_lane},
      {"asked_share", flow.asked},
      {"guaranteed_share", span_json(one.guaranteed)},
      {"share_all_busy", span_json(one.all_busy)},
      {"share_others_idle", span_json(one.others_idle)},
      {"worst_wait_seconds", span_json(one.wait, 8 / link_rate)},
      {"worst_wait_all_busy_seconds", span_json(one.wait_all_busy, 8 / link_rate)}};
}

void explain_high_limit(const Subject& subject, const PortProfile& profile, const Arbiter& arbiter,
                        const std::vector<Flow>& flows, PortFindings& findings) {
  constexpr double kNearlyAll = 0.9;
  Lanes busy;
  for (const Flow& flow : flows) busy.set(number(flow.lane));
  const Lanes high = lanes_of(arbiter.high) & busy;
  Span together{1, 0};
  for (const Reading reading : kReadings) {
    const auto parts = shares(arbiter, busy, reading);
    double sum = 0;
    for (unsigned lane = 0; lane < kLanes; ++lane) sum += high[lane] ? parts.at(lane) : 0;
    together = {std::min(together.least, sum), std::max(together.most, sum)};
  }
  if (high.none() || together.most >= kNearlyAll) return;
  const opensm::TableSet& written = subject.config.options.tables(profile.facts.kind);
  findings.add(
      profile,
      {&rules::qos_high_limit,
       Severity::info,
       fmt::format(
           "high-priority traffic gets only {} of a busy link, because the high limit is {}",
           as_percent(together), arbiter.high_limit),
       {written.high_limit.where, written.high.where}});
}

ShareBar bar_of(const Flow& flow, Span share) {
  const std::string levels = "SL" + text::ranges(flow.levels);
  return {.name = flow.is_class ? fmt::format("{} ({})", flow.name, levels) : levels,
          .least = share.least,
          .most = share.most};
}

// The first chart leaves out the high-priority classes, because it shows shares of the bandwidth
// that they leave.
std::vector<ShareChart> share_charts(const std::vector<Forecast>& forecasts) {
  ShareChart guaranteed{"Guaranteed shares", "predicted, of what high-priority traffic leaves",
                        "guaranteed", "asked"};
  ShareChart flooded{"If high-priority traffic floods too", "predicted, of the whole link",
                     "at least"};
  for (const Forecast& one : forecasts) {
    const std::string note = one.flow.lane == kManagementLane ? "dropped"
                             : one.others_idle.most == 0      ? "starved"
                             : one.shares_lane                ? "shares its lane"
                             : one.is_high                    ? "high priority"
                                                              : "";
    flooded.bars.emplace_back(bar_of(one.flow, one.all_busy)).note = note;
    if (one.is_high) continue;
    ShareBar& bar = guaranteed.bars.emplace_back(bar_of(one.flow, one.guaranteed));
    bar.expected = one.flow.asked;
    bar.missed = one.flow.asked && bar.least < *one.flow.asked - kShareTolerance;
    bar.note = note;
  }
  if (guaranteed.bars.size() == flooded.bars.size()) return {guaranteed};
  if (guaranteed.bars.empty()) return {flooded};
  return {guaranteed, flooded};
}

// Ports whose forecasts read the same.
struct Outlook {
  std::vector<std::vector<std::string>> rows;
  text::Json::Array classes;
  std::set<opensm::PortKind> kinds;
  std::size_t ports = 0;
  bool only_aggregation_links = true;
  std::vector<ShareChart> charts;
  std::vector<ClassFigures> figures;
};

void add_outlook(std::vector<Outlook>& outlooks, const PortProfile& profile,
                 const std::vector<Forecast>& forecasts, double link_rate) {
  Outlook outlook{.charts = share_charts(forecasts)};
  for (const Forecast& one : forecasts) {
    outlook.rows.push_back(row_of(one, link_rate));
    outlook.classes.push_back(json_of(one, link_rate));
    outlook.figures.push_back({.name = one.flow.name,
                               .sl = one.flow.levels.front(),
                               .guaranteed_share = one.guaranteed.least});
  }
  auto same = std::ranges::find(outlooks, outlook.rows, &Outlook::rows);
  if (same == outlooks.end()) same = outlooks.insert(same, std::move(outlook));
  same->kinds.insert(profile.facts.kind);
  same->only_aggregation_links &= profile.is_aggregation_link;
  same->ports += profile.ports.size();
}

void report_outlooks(std::vector<Outlook> outlooks, Report& report) {
  std::ranges::stable_sort(outlooks, std::greater(), &Outlook::ports);
  text::Json::Array groups;
  for (const Outlook& outlook : outlooks) {
    std::vector<std::string> kinds;
    kinds.reserve(outlook.kinds.size());
    for (const opensm::PortKind kind : outlook.kinds) kinds.push_back(opensm::to_string(kind));
    std::string title = outlooks.size() == 1 ? "" : "On " + text::listed(kinds);
    if (outlook.only_aggregation_links) title = "On ports of links to aggregation nodes";
    if (!title.empty() && outlook.ports != 0)
      title += fmt::format(" ({})", text::with_commas(outlook.ports));
    report.tables.push_back({title,
                             {"class", "SL", "VL", "table", "asked", "guaranteed", "all busy",
                              "others idle", "worst wait", "wait, all busy"},
                             outlook.rows});
    for (ShareChart chart : outlook.charts) {
      if (!title.empty()) chart.caption += ". " + title;
      report.charts.emplace_back(std::move(chart));
    }
    groups.emplace_back(
        text::Json::Object{{"types", text::Json::Array(kinds.begin(), kinds.end())},
                           {"count", outlook.ports == 0 ? text::Json() : text::Json(outlook.ports)},
                           {"classes", outlook.classes}});
  }
  if (!outlooks.empty()) report.class_figures = outlooks[0].figures;
  report.details.emplace_back("classes",
                              outlooks.empty() ? text::Json::Array{} : outlooks[0].classes);
  report.details.emplace_back("ports", std::move(groups));
}

// A forecast must not look sound when lint knows that it will not hold.
void add_spoilers(const Subject& subject, Report& report) {
  Report linted = lint(subject);
  for (Finding& finding : linted.findings) {
    for (const Rule* rule :
         {&rules::qos_disabled, &rules::qos_dropped, &rules::qos_starved, &rules::qos_folded,
          &rules::qos_truncated, &rules::qos_wrapped, &rules::qos_routing_engine,
          &rules::qos_policy_rejected, &rules::qos_share_missed, &rules::qos_share_uncertain,
          &rules::qos_credits_short, &rules::qos_high_limit_unreliable, &rules::qos_rate_limit,
          &rules::qos_wait_too_long, &rules::qos_few_turns}) {
      if (finding.rule == rule->name) report.findings.push_back(finding);
    }
  }
  report.tables.insert(report.tables.end(), linted.tables.begin(), linted.tables.end());
  report.details.insert(report.details.end(), linted.details.begin(), linted.details.end());
}

Report report_forecasts(const Subject& subject, const std::vector<std::string>& idle) {
  const Target& target = subject.target;
  Report report = report_on_subject(subject);
  report.headlines.push_back(fmt::format(
      "Shares of a saturated link, and waits at one port of {}{}. 'guaranteed' and 'worst wait' "
      "hold while high-priority traffic is light.",
      text::format_bit_rate(target.link_rate), target.rate_assumed ? " (assumed)" : ""));
  const auto has_turns = [&](const TrafficClass& traffic) {
    return subject.policy->has_priority_turns(traffic);
  };
  if (subject.policy && std::ranges::any_of(subject.policy->classes, has_turns)) {
    report.headlines.emplace_back(
        "The high-priority table is not used, so high-priority classes get frequent turns in the "
        "low table instead.");
  }
  if (!subject.config.options.qos.value) {
    report.headlines.emplace_back("QoS is off, so these figures apply only after it is turned on.");
  }
  report.summary.emplace_back("link_bits_per_second", target.link_rate);
  const auto owner = opensm::sl_owner(subject.config.options);
  std::vector<Outlook> outlooks;
  PortFindings findings(subject);
  for (const PortProfile& profile : target.profiles) {
    const auto service = service_of(subject.config.options, profile.facts, target.mtu);
    if (!service || !profile.carries_data() || (owner && owner->rewrites_tables)) continue;
    const Arbiter arbiter =
        service->arbiter.value_or(Arbiter{.low = {{{}, 64}}, .mtu = target.mtu});
    std::vector<Flow> flows = flows_of(subject, *service);
    explain_high_limit(subject, profile, arbiter, flows, findings);
    mark_idle(flows, idle);
    add_outlook(outlooks, profile, forecast(flows, arbiter), target.link_rate);
  }
  if (outlooks.empty()) {
    report.complete = false;
    report.not_checked.push_back({"the shares", "no port gets its tables from opensm.conf"});
  }
  report_outlooks(std::move(outlooks), report);
  findings.report_to(report);
  return report;
}

}  // namespace

Report predict(const Subject& subject, const std::vector<std::string>& idle) {
  Report report = report_forecasts(subject, idle);
  add_spoilers(subject, report);
  return report;
}

Report describe_emitted(const Subject& subject) {
  constexpr std::size_t kColumnsUpToGuaranteed = 6;
  Report forecasts = report_forecasts(subject, {});
  for (Table& table : forecasts.tables) {
    table.columns.resize(kColumnsUpToGuaranteed);
    for (auto& row : table.rows) row.resize(kColumnsUpToGuaranteed);
  }
  Report report = lint(subject);
  report.charts = std::move(forecasts.charts);
  report.tables.insert(report.tables.begin(), forecasts.tables.begin(), forecasts.tables.end());
  report.details.insert(report.details.end(), forecasts.details.begin(), forecasts.details.end());
  return report;
}

}  // namespace ibwarden::qos
