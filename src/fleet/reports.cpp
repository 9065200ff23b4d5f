#include "reports.hpp"

#include <algorithm>

#include "ibwarden/fabric/by_cause.hpp"
#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/fleet/rules.hpp"
#include "wording.hpp"

namespace ibwarden::fleet {
namespace {

// It is called "gpu07", "gpu07:mlx5_3", "[fd00::7]:mlx5_3" or "gpu07 mlx5_3 port 1".
std::string host_of_absentee(const std::string& name) {
  if (name.starts_with('[')) return name.substr(1, name.find(']') - 1);
  return host_in_name(name.substr(0, name.find(':')));
}

void report_absentees(const Record& record, Report& report) {
  ByCause<std::string, std::vector<std::string>> by_reason;
  for (const verify::Absentee& one : record.ending.absentees)
    by_reason[one.why].push_back(one.name);
  for (const auto& [why, names] : by_reason) {
    Places places;
    for (const std::string& name : names) {
      places.emplace_back(PortPlace{.node = name, .host = host_of_absentee(name)});
    }
    report.add(record.setting.purpose == Purpose::proof ? rules::verify_absent_host
                                                        : rules::perf_absent_host,
               std::move(places),
               names.size() == 1 ? names.front() + " " + why
                                 : fmt::format("each of {} {}", some_of(names), why));
  }
}

void state_what_is_unproved(const Record& record, const Outcomes& outcomes, Report& report) {
  const Ports listed = listed_ports(record);
  std::vector<std::string> names;
  for (const PortId port : listed) {
    if (outcomes[port].state == State::unprovable) names.push_back(name_of(record.outlets, port));
  }
  if (names.empty()) return;
  const bool is_proof = record.setting.purpose == Purpose::proof;
  report.not_checked.push_back(
      {fmt::format("{} at {} of {} ({})", is_proof ? "QoS under load" : "the full rate",
                   text::with_commas(names.size()), count_of(listed), some_of(names)),
       is_proof ? "these ports are unprovable, so the verdict rests on their QoS tables alone, and "
                  "does not show that they share bandwidth as the policy says"
                : "these ports are unprovable, so the verdict does not show that they are fast"});
}

}  // namespace

PortKind kind_of(const rounds::Outlets& outlets, PortId port) {
  if (!outlets[port].on_switch) return PortKind::adapter;
  return rounds::joins_switches(outlets, port) ? PortKind::between_switches
                                               : PortKind::facing_a_host;
}

Ports listed_ports(const Record& record, Standing from) {
  Ports ports;
  for (PortId port = 0; port < record.entries.size(); ++port) {
    if (record.entries[port].standing >= from) ports.push_back(port);
  }
  std::ranges::stable_sort(ports, {}, [&](PortId port) {
    const rounds::Outlet& outlet = record.outlets[port];
    return std::tuple<bool, bool, const std::string&, Guid, PortNumber>(
        outlet.node.empty(), !outlet.on_switch, outlet.node, outlet.guid, outlet.port);
  });
  return ports;
}

Places places_at(const Record& record, const Ports& ports) {
  Places places;
  for (const PortId port : ports) places.emplace_back(rounds::place_of(record.outlets, port));
  return places;
}

std::string count_of(const Ports& ports) { return text::counted(ports.size(), "port"); }

void list_outcomes(const Record& record, const Outcomes& outcomes,
                   const std::function<void(PortId, text::Json::Object&)>& more, Report& report) {
  text::Json::Array listed;
  std::array<std::size_t, number(State::planned) + 1> counts{};
  for (const PortId port : listed_ports(record)) {
    const PortPlace place = rounds::place_of(record.outlets, port);
    const auto [state, round] = outcomes[port];
    text::Json::Object object = {
        {"node", place.node},
        {"guid", place.guid == Guid{} ? text::Json() : to_string(place.guid)},
        {"port", place.port ? number(*place.port) : text::Json()},
        {"round", round != 0 ? round : text::Json()},
        {"verdict", to_string(state)}};
    if (more) more(port, object);
    listed.emplace_back(std::move(object));
    ++counts.at(number(state));
    if (place.port) report.port_outcomes.push_back({place.guid, *place.port, state});
  }
  report.summary.insert(report.summary.end(), {{"hosts", record.setting.hosts},
                                               {"adapters", record.setting.adapters},
                                               {"ports", listed.size()}});
  for (std::size_t i = 0; i < counts.size(); ++i) {
    report.summary.emplace_back(to_string(static_cast<State>(i)), counts.at(i));
  }
  report.details.emplace_back("ports", std::move(listed));
}

void add_circumstances(const Record& record, Report& report) {
  const Ending& ending = record.ending;
  std::ranges::copy(record.setting.notes, std::back_inserter(report.headlines));
  if (ending.routes_adapt) {
    report.headlines.emplace_back(
        "the switches' counters show that flows left their routes, as with adaptive routing");
  }
  report_absentees(record, report);
  std::ranges::copy(ending.blind_spots, std::back_inserter(report.not_checked));
  std::ranges::copy(ending.not_checked, std::back_inserter(report.not_checked));
  report.complete = ending.absentees.empty() && ending.blind_spots.empty();
}

void conclude(const Record& record, const Outcomes& outcomes, Report& report) {
  const Setting& setting = record.setting;
  const Ending& ending = record.ending;
  std::string headline = fmt::format("{} on {}", text::counted(setting.adapters, "adapter"),
                                     text::counted(setting.hosts, "host"));
  if (ending.rounds != 0) {
    headline += fmt::format(
        " ({}): {} of traffic, {} {}", setting.medium, text::counted(ending.rounds, "round"),
        ending.model ? "which hardware would run in about" : "in", about_seconds(ending.seconds));
  }
  if (!setting.started.empty()) headline += "; started at " + setting.started;
  report.headlines.insert(report.headlines.begin(), std::move(headline));
  report.summary.insert(report.summary.begin(), {{"rounds", ending.rounds},
                                                 {"planned_rounds", setting.planned_rounds},
                                                 {"seconds", ending.seconds}});
  add_circumstances(record, report);
  const auto any = [&](Severity severity) {
    return std::ranges::count(report.findings, severity, &Finding::severity) != 0;
  };
  if (any(Severity::error)) {
    report.verdict = Verdict::fail;
  } else if (any(Severity::warning) || !report.complete) {
    report.verdict = Verdict::inconclusive;
  } else if (ending.rounds != 0) {
    report.verdict = Verdict::pass;
  }
  describe_model(ending.model, report);
  state_what_is_unproved(record, outcomes, report);
}

Report judge(const Record& record) {
  return record.setting.purpose == Purpose::proof ? report_proof(record) : report_scan(record);
}

}  // namespace ibwarden::fleet
