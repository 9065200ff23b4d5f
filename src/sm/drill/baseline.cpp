#include "baseline.hpp"

#include <algorithm>

#include "changes.hpp"
#include "group_losses.hpp"
#include "ibwarden/audit/managers.hpp"
#include "ibwarden/fabric/counterparts.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/fabric/select.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/qos/rules.hpp"
#include "ibwarden/sm/rules.hpp"
#include "ibwarden/sweep/managers.hpp"
#include "ibwarden/sweep/paths.hpp"
#include "ibwarden/text/strings.hpp"
#include "status/checks.hpp"

namespace ibwarden::sm {
namespace {

void report_qos_off(const Snapshot& after, Report& report) {
  Places where;
  for (const Manager& master : audit::managers_in(after, ManagerState::master)) {
    where.emplace_back(audit::place_of_manager(after.fabric, master));
  }
  report
      .add(rules::qos_disabled, std::move(where),
           "the new master runs with QoS off: the ports keep the old tables for now, but a port "
           "that restarts will get none")
      .fix = "give every manager the same files, with 'qos TRUE', and restart the new master";
}

void check_sole_master(const Snapshot& after, Guid expected, Report& report) {
  const auto masters = audit::managers_in(after, ManagerState::master);
  if (masters.size() == 1 && masters[0].guid == expected) {
    return check_ports_point_at(after, masters[0], report);
  }
  Places where;
  for (const Manager& master : masters) {
    where.emplace_back(audit::place_of_manager(after.fabric, master));
  }
  if (masters.empty() && !after.complete()) return;
  report.add(rules::sm_no_takeover, std::move(where),
             "the new master did not remain the only master while the fabric was read");
}

}  // namespace

Baseline::Baseline(const sweep::Connection& connection, const DrillPlan& plan)
    : connection_(connection), plan_(plan), before_(read()) {
  const auto master = sole_master(before_);
  if (!master) return;
  const std::vector<NodeId> adapters = adapters_of_host(before_.fabric, master->port.node);
  masters_host_.insert(adapters.begin(), adapters.end());
  if (plan.policy) intent_ = qos::drift::intent_of(*plan.policy, plan.base, before_);
  sweep::ask_paths(connection.transport, connection.request.pacing, first_queries(), before_);
  needs_qos_ = sweep::ask_whether_qos_is_on(connection, before_).value_or(false) ||
               (intent_ && intent_->config.options.qos.value);
  groups_ = sweep::read_groups(connection, before_);
}

Snapshot Baseline::read() const {
  sweep::SweepRequest request = connection_.request;
  request.managers = request.forwarding = request.partitions = true;
  request.qos = std::max(request.qos, sweep::QosDepth::diagonal);
  Snapshot snapshot = sweep::sweep(connection_.transport, request);
  connection_.name_nodes(snapshot);
  return snapshot;
}

std::vector<PathQuery> Baseline::first_queries() const {
  using qos::drift::Breadth;
  const bool is_full = connection_.request.qos == sweep::QosDepth::full;
  std::vector<PathQuery> queries;
  const auto add_those_of = [&](const qos::drift::Intent& intent) {
    std::ranges::copy(path_queries(intent, before_, is_full ? Breadth::full : Breadth::usual),
                      std::back_inserter(queries));
  };
  if (intent_) add_those_of(*intent_);
  for (const ManagerFiles& files : plan_.files) add_those_of(qos::drift::intent_of(files.config));
  add_those_of(qos::drift::intent_of(before_));
  const PortRef master = sole_master(before_).value().port;
  const std::size_t count = queries.size();
  for (const Manager& standby : audit::managers_in(before_, ManagerState::standby)) {
    for (std::size_t i = 0; i < count; ++i) {
      const PathQuery swapped = with_ports_swapped(queries[i], master, standby.port);
      if (swapped != queries[i]) queries.push_back(swapped);
    }
  }
  drop_repeats(queries);
  return queries;
}

std::vector<PathQuery> Baseline::queries_again(const Snapshot& after) const {
  std::vector<PathQuery> queries;
  for (const PathAnswer& answer : before_.paths.value()) {
    const auto same = same_query(answer.query, before_.fabric, after.fabric);
    if (same) queries.push_back(*same);
  }
  if (intent_) {
    std::ranges::copy(path_queries(*intent_, after, qos::drift::Breadth::rules),
                      std::back_inserter(queries));
  }
  drop_repeats(queries);
  return queries;
}

std::vector<Finding> Baseline::drift_from_policy(const Snapshot& snapshot) const {
  if (!intent_) return {};
  std::vector<Finding> findings = qos::drift::check(*intent_, snapshot).findings;
  std::erase_if(findings, [](const Finding& finding) {
    return !qos::drift::is_drift(finding) || finding.severity == Severity::info;
  });
  return findings;
}

std::string Baseline::extent() const {
  std::size_t members = 0;
  for (const sweep::GroupMembers& group : groups_) members += group.members.size();
  return fmt::format("LIDs, {}, routes, QoS tables, partitions, {} and {} with {}",
                     text::counted(before_.fabric.links().size(), "link"),
                     text::counted(before_.paths ? before_.paths->size() : 0, "path record"),
                     text::counted(groups_.size(), "multicast group"),
                     text::counted(members, "member"));
}

// Waits until the members have rejoined or the deadline has passed, and returns the groups that
// still differ.
std::vector<sweep::GroupState> Baseline::await_members(Snapshot& after,
                                                       sweep::Instant deadline) const {
  const auto is_awaited = [](const sweep::GroupState& loss) {
    return is_serious(loss) && !(loss.absent.empty() && loss.unforwarded.empty());
  };
  for (const std::vector<Gap> gaps = after.gaps;; after.gaps = gaps) {
    const bool is_last = connection_.now() >= deadline;
    std::vector<sweep::GroupState> losses = sweep::read_groups_again(connection_, groups_, after);
    std::erase_if(losses, is_whole);
    const auto awaited = std::ranges::find_if(losses, is_awaited);
    if (is_last || awaited == losses.end()) return losses;
    sweep::await_rejoin(connection_, after, *awaited, deadline);
  }
}

Baseline::Comparison Baseline::compare(PortRef master, sweep::Instant deadline) const {
  constexpr int kMostReadings = 3;
  Comparison result;
  Snapshot& after = result.after;
  std::optional<Changes> changes;
  // A master that has just come up often sweeps again, and then some nodes are slow to answer.
  for (int reading = 0; reading < kMostReadings; ++reading) {
    if (reading != 0) connection_.rest_until(connection_.now() + std::chrono::seconds(1));
    after = read();
    changes.emplace(before_, after, masters_host_);
    after.gaps = changes->unexcused_gaps();
    if (after.complete()) break;
  }
  if (!after.origin.local_port) {
    result.report = report_on(after);
    return result;
  }
  const std::vector<sweep::GroupState> losses = await_members(after, deadline);
  const auto has_members = [](const sweep::GroupMembers& group) { return !group.members.empty(); };
  if (after.complete() && std::ranges::any_of(groups_, has_members) &&
      std::ranges::none_of(losses, is_serious)) {
    result.rejoined = connection_.now();
  }

  sweep::ask_paths(connection_.transport, connection_.request.pacing, queries_again(after), after);
  const std::optional<bool> qos_is_on = sweep::ask_whether_qos_is_on(connection_, after);

  Report& report = result.report = report_on(after);
  const std::size_t gap_findings = report.findings.size();
  check_sole_master(after, before_.fabric.port(master).guid, report);
  if (needs_qos_ && qos_is_on == false) report_qos_off(after, report);
  std::ranges::move(drift_from_policy(after), std::back_inserter(report.findings));
  for (std::size_t i = gap_findings; i < report.findings.size(); ++i) {
    report.findings[i].severity = Severity::error;
  }
  changes.value().add_findings(plan_.allow_reroute, report);
  report_losses(losses, after, report);
  report.not_checked.push_back(
      {fmt::format("QoS match rules other than these {} queries",
                   before_.paths ? before_.paths->size() : 0),
       "an SA does not list its rules, so it was asked only about every host, the known services, "
       "and the paths that the rules in --policy and in each --opensm-conf match"});
  if (plan_.files.size() < 2) {
    report.not_checked.push_back(
        {"whether the new master sweeps, routes multicast and has the same keys",
         "nothing on the wire shows sweep_interval, sweep_on_trap, the keys, the two low bits of "
         "packet_life_time, or disable_multicast; give each manager's --opensm-conf"});
  }
  return result;
}

}  // namespace ibwarden::sm
