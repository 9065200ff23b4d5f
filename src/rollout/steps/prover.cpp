#include "steps/prover.hpp"

#include <algorithm>

#include "ibwarden/fabric/master.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/qos/drift_rules.hpp"
#include "ibwarden/rollout/rules.hpp"

namespace ibwarden::rollout {
namespace {

namespace drift = qos::drift;

// How far the fabric is from the files, in ports.
std::size_t distance_of(const CheckedFabric& seen) {
  std::size_t ports = seen.report.complete ? 0 : SIZE_MAX / 2;
  for (const drift::Difference& difference : seen.differences) ports += difference.ports.size();
  return ports;
}

std::optional<bool> runs_qos(const Snapshot& snapshot) {
  const auto master = sole_master(snapshot);
  return master ? master->runs_qos : std::nullopt;
}

// The ports cannot show either of these. They keep their tables when QoS goes off, and only the SA
// knows a broadcast group's terms.
std::string how_master_lags(const CheckedFabric& seen, const Expectation& expected,
                            bool sets_partitions) {
  const auto& wanted = expected.intent.config.options.qos;
  const std::optional<bool> is_on = runs_qos(seen.snapshot);
  const bool is_as_before = expected.or_as != nullptr && runs_qos(*expected.or_as) == is_on;
  if (is_on == !wanted.value && (wanted.value || wanted.given()) && !is_as_before) {
    return fmt::format("the master still runs with QoS {}", wanted.value ? "off" : "on");
  }
  const bool has_old_group =
      std::ranges::count(seen.report.findings, rules::qos_multicast_drift.name, &Finding::rule) !=
      0;
  if (has_old_group && sets_partitions && expected.or_as == nullptr) {
    return "an IPoIB broadcast group is not as partitions.conf says, and only a restart of OpenSM "
           "changes that";
  }
  return "";
}

}  // namespace

bool CheckedFabric::differs_in(drift::Difference::Kind kind) const {
  return std::ranges::count(differences, kind, &drift::Difference::kind) != 0;
}

QueryPlan queries_of(const Plan& plan, drift::Breadth breadth) {
  return [&master = plan.master(), breadth](const Snapshot& seen) {
    std::vector<PathQuery> queries = drift::path_queries(master.new_intent, seen, breadth);
    std::ranges::copy(drift::path_queries(master.old_intent, seen), std::back_inserter(queries));
    drop_repeats(queries);
    return queries;
  };
}

CheckedFabric Prover::look(const Expectation& expected) const {
  CheckedFabric seen{controls_.read(queries_of(plan_, options_.breadth))};
  drift::Result result = drift::compare(expected.intent, seen.snapshot);
  seen.differences = std::move(result.differences);
  if (!plan_.master().sets_partitions()) {
    std::erase_if(seen.differences, [](const drift::Difference& difference) {
      return difference.kind == drift::Difference::Kind::partition;
    });
  }
  seen.report = std::move(result.report);
  const bool is_as_before = expected.or_as != nullptr &&
                            drifts_only_as_before(seen.differences, *expected.or_as, seen.snapshot);
  seen.master_lags = how_master_lags(seen, expected, plan_.master().sets_partitions());
  seen.holds = seen.report.complete && seen.master_lags.empty() &&
               (seen.differences.empty() || is_as_before);
  const auto master = sole_master(seen.snapshot);
  if (!expected.master || (master && master->guid == expected.master)) return seen;
  seen.holds = false;
  if (!master) {
    seen.report.add(rules::qos_master_changes, {}, "there is not exactly one master that answers");
    return seen;
  }
  const Fabric& fabric = seen.snapshot.fabric;
  seen.report.add(rules::qos_master_changes, {place_of(fabric, master->port)},
                  fmt::format("the master is on {}, which is not what the plan says",
                              fabric.node(master->port.node).name()));
  return seen;
}

CheckedFabric Prover::settle(const Expectation& expected, const Fabric& at_reload) const {
  const SiteManager& master = plan_.master().manager;
  bool second_sweep_due = !ports_changing_lanes(expected.intent.config.options, at_reload).empty();
  auto deadline = os::Clock::now() + options_.patience;
  std::size_t nearest = SIZE_MAX;
  bool said_no_master = false;
  bool may_hang_up_again = !options_.reload_with;
  for (bool held = false;;) {
    os::sleep_for(options_.pause);
    reloader_.require_running(master);
    CheckedFabric seen;
    try {
      seen = look(expected);
    } catch (const Error&) {
      // The local port may be bouncing.
      if (os::Clock::now() > deadline) throw;
      held = false;
      continue;
    }
    if (std::exchange(held, seen.holds) && seen.holds) return seen;
    if (seen.holds) continue;
    if (expected.master && !sole_master(seen.snapshot) && !std::exchange(said_no_master, true)) {
      controls_.say("no master answers since the reload; waiting for one");
    }
    // OpenSM folds the tables for the lanes that a port has, before it changes them.
    if (second_sweep_due && seen.report.complete &&
        !seen.differs_in(drift::Difference::Kind::port_setting)) {
      second_sweep_due = false;
      controls_.say("the lanes have changed; reloading OpenSM again, to refit the tables");
      reloader_.reload(master);
      nearest = SIZE_MAX;
    }
    if (distance_of(seen) < nearest) deadline = os::Clock::now() + options_.patience;
    nearest = std::min(nearest, distance_of(seen));
    // A SIGHUP that comes while OpenSM discovers the fabric only restarts the discovery, and OpenSM
    // does not read its files again.
    const auto left = deadline - os::Clock::now();
    const bool is_behind = !seen.differences.empty() || !seen.master_lags.empty();
    if (may_hang_up_again && left < options_.patience / 2 && is_behind) {
      may_hang_up_again = false;
      controls_.say(
          "the fabric makes no progress; reloading OpenSM again, in case it missed the first "
          "SIGHUP during a sweep");
      reloader_.hang_up(master);
      continue;
    }
    if (os::Clock::now() > deadline) return seen;
  }
}

}  // namespace ibwarden::rollout
