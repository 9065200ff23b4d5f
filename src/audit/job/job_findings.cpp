#include <set>

#include "cabling/words.hpp"
#include "ibwarden/audit/cabling_rules.hpp"
#include "ibwarden/audit/manager_rules.hpp"
#include "ibwarden/audit/managers.hpp"
#include "ibwarden/audit/review_rules.hpp"
#include "ibwarden/audit/route_rules.hpp"
#include "ibwarden/audit/rules.hpp"
#include "ibwarden/fabric/adaptive.hpp"
#include "ibwarden/fabric/host_list.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/text/units.hpp"
#include "job/job.hpp"
#include "places/faults.hpp"

namespace ibwarden::audit::job {
namespace {

void find_missing_hosts(const Job& job, Report& report) {
  const std::vector<std::string>& missing = job.placement.missing;
  if (missing.empty()) return;
  Places places;
  for (const std::string& name : missing) {
    places.emplace_back(PortPlace{.node = name, .host = host_of_word(name)});
  }
  std::string_view state = missing.size() == 1 ? "is not" : "are not";
  if (!job.snapshot.complete()) state = missing.size() == 1 ? "was not seen" : "were not seen";
  report.add(rules::job_missing_host, std::move(places),
             fmt::format("{} {} in the fabric", as_host_list(missing), state));
}

// An adapter with a factory name may be the one that a host lacks. But then it is not among the
// job's ports, and was not judged.
void raise_doubtful_adapters(const Job& job, Report& report) {
  const auto is_placed = [&](const Fault& fault) {
    return job.placement.host_named(fault.near_end->node).has_value();
  };
  for (Finding& finding : report.findings) {
    if (finding.rule != rules::topology_missing_adapter.name) continue;
    if (std::ranges::any_of(faults_among(finding.where), is_placed))
      finding.severity = Severity::warning;
  }
}

// When a rail's leaf is gone, its hosts' cables have no end left to report, and all similar hosts
// may have lost the same adapter. Only the baseline shows the loss then.
void find_lost_adapters(const Job& job, const Snapshot& baseline, Report& report) {
  std::set<std::string> reported;
  for (const Finding& finding : report.findings) {
    const bool says_so =
        is_one_of(finding.rule, {rules::topology_missing_adapter, rules::link_went_down});
    if (!says_so || finding.severity == Severity::info) continue;
    for (const Fault& fault : faults_among(finding.where)) {
      for (const PortPlace* end : fault.ends()) reported.insert(end->host);
    }
  }
  const auto before = ports_by_host(baseline.fabric);
  Places places;
  for (const PlacedHost& host : job.placement.hosts) {
    const auto had = before.find(host.name);
    if (!host.is_whole || host.ports.empty() || reported.contains(host.name)) continue;
    if (had == before.end() || had->second <= host.ports.size()) continue;
    PortPlace place =
        noted_place(job.snapshot.fabric, job.placement.ports[host.ports.front()].port.node,
                    fmt::format("has {} adapter ports, and had {} in the baseline",
                                host.ports.size(), had->second));
    place.node = host.name;
    places.emplace_back(std::move(place));
  }
  if (places.empty()) return;
  const std::string hosts = counted_that(places.size(), "host", "shows", "show");
  report.add(rules::topology_missing_adapter, std::move(places),
             hosts + " fewer adapter ports than in the baseline");
}

void report_stops(const Job& job, Fate fate, Places places, Report& report) {
  if (is_unknown(fate)) {
    report.complete = false;
    report
        .add(rules::scan_incomplete, std::move(places),
             "some routes of these hosts could not be followed to their end")
        .fix = "audit the live fabric, or dump the whole topology and every switch's whole table";
  } else if (fate == Fate::loop) {
    report.add(rules::route_loop, std::move(places), "some routes of these hosts run in a circle");
  } else if (job.snapshot.forwarding) {
    report.add(rules::route_unreachable, std::move(places),
               fmt::format("some routes of these hosts are broken: a switch {}",
                           routes::what_it_does(fate)));
  } else {
    report
        .add(rules::route_unreachable, std::move(places),
             "no working cables lead from some of these hosts to others")
        .fix = "look at the uplinks of the switches named";
  }
}

void find_broken_routes(const Job& job, Report& report) {
  // The findings of --routes cover all hosts, so they are replaced with findings for the job's
  // routes.
  std::erase_if(report.findings, [](const Finding& finding) {
    return is_one_of(finding.rule, {rules::route_unreachable, rules::route_loop,
                                    rules::route_switch_unreachable, rules::route_possible_drop});
  });
  std::map<Fate, Places> by_fate;
  for (const auto& [where, ends] : job.traffic.stops()) {
    routes::add_stop(by_fate[where.first], job.snapshot.fabric, where.second,
                     fmt::format("routes from {} to {}", job.placement.list_of(ends.senders),
                                 job.placement.list_of(ends.receivers)));
  }
  for (auto& [fate, places] : by_fate) report_stops(job, fate, std::move(places), report);
}

void find_possible_drops(const Job& job, Report& report) {
  Places places;
  for (const auto& [where, ends] : job.traffic.possible_stops()) {
    routes::add_stop(
        places, job.snapshot.fabric, where.second,
        fmt::format("{}; packets from {} to {}", routes::what_it_does(where.first),
                    job.placement.list_of(ends.senders), job.placement.list_of(ends.receivers)));
  }
  if (places.empty()) return;
  report.add(
      rules::route_possible_drop, std::move(places),
      "adaptive routing may send packets of these hosts to a switch that does not pass them on");
}

// The audit says sm.none only if it saw every port. The gap that stops it may be far from these
// hosts, but every job needs a master.
void find_unseen_master(const Job& job, Report& report) {
  const Snapshot& snapshot = job.snapshot;
  if (!snapshot.managers || snapshot.complete() ||
      !managers_in(snapshot, ManagerState::master).empty())
    return;
  if (std::ranges::count(report.findings, rules::sm_none.name, &Finding::rule) != 0) return;
  report
      .add(rules::scan_incomplete, {},
           "no master subnet manager was found, but one may run in the part of the fabric that was "
           "not seen")
      .fix =
      "check with sminfo that a subnet manager runs; an audit without --hosts names what was not "
      "seen";
}

std::vector<PortRef> ports_without_lid(const Job& job) {
  std::vector<PortRef> ports;
  for (std::size_t i = 0; i < job.placement.ports.size(); ++i) {
    if (job.traffic.absence_of(i) == Traffic::Absence::no_lid) {
      ports.push_back(job.placement.ports[i].port);
    }
  }
  return ports;
}

// With adaptive routing the calculated loads hold only for some traffic. This phrase says for
// which.
std::string condition_of_loads(const Snapshot& snapshot) {
  const LevelSet adaptive = adaptive_levels(snapshot);
  if (adaptive == 0 || !snapshot.forwarding) return "";
  if (adaptive == kEveryLevel)
    return ", and adaptive routing spreads the traffic in proportion to the links' rates";
  return fmt::format(" on {}, which the switches do not route adaptively",
                     levels_text(static_cast<LevelSet>(~adaptive)));
}

void find_overloads(const Job& job, Report& report) {
  const Fabric& fabric = job.snapshot.fabric;
  std::vector<std::pair<double, PortRef>> overloads;
  for (const PortRef output : job.traffic.trunk_outputs()) {
    const PortRef peer = fabric.port(output).peer.value();
    const auto factor = job.overload_at(output);
    const bool is_worse_way = std::pair(factor, peer) > std::pair(job.overload_at(peer), output);
    if (factor && is_worse_way) overloads.emplace_back(*factor, output);
  }
  if (overloads.empty()) return;
  std::ranges::stable_sort(overloads, std::greater(), &std::pair<double, PortRef>::first);
  Places places;
  for (const auto& [factor, output] : overloads) {
    add_cable(places, fabric, output,
              fmt::format("these hosts would send {} over it, but it can carry only {}",
                          text::format_bit_rate(job.traffic.load_on(output)),
                          text::format_bit_rate(fabric.link_at(output).rate.bits_per_second())));
  }
  const bool one = overloads.size() == 1;
  report.add(
      rules::job_overloaded, std::move(places),
      fmt::format("if these hosts all send at once{}, they ask {} for {}{:.1f} times {} rate",
                  condition_of_loads(job.snapshot), text::counted(overloads.size(), "link"),
                  one ? "" : "up to ", overloads.front().first, one ? "its" : "their"));
}

}  // namespace

std::optional<double> Job::overload_at(PortRef output) const {
  // As with oversubscription, one or two more hosts than uplinks are not worth reporting.
  constexpr double kNoticeable = 1.15;
  if (!traffic.knows_rates()) return std::nullopt;
  const double factor =
      traffic.load_on(output) / snapshot.fabric.link_at(output).rate.bits_per_second();
  return factor > kNoticeable ? std::optional(factor) : std::nullopt;
}

void add_findings(const Job& job, const Snapshot* baseline, Report& report) {
  find_missing_hosts(job, report);
  find_unseen_master(job, report);
  raise_doubtful_adapters(job, report);
  if (baseline != nullptr) find_lost_adapters(job, *baseline, report);
  find_broken_routes(job, report);
  find_possible_drops(job, report);
  routes::report_ports_without_lid(job.snapshot.fabric, ports_without_lid(job), report);
  find_overloads(job, report);
}

}  // namespace ibwarden::audit::job
