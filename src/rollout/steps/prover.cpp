#include "steps/prover.hpp"

#include <algorithm>

#include "ibwarden/fabric/master.hpp"
#include "ibwarden/os/signals.hpp"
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
  seen.holds = seen.report.complete && (seen.differences.empty() || is_as_before);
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
    // A SIGHUP that comes while OpenSM discovers the fabric repeats that, but reads no file again.
    const auto left = deadline - os::Clock::now();
    if (may_hang_up_again && left < options_.patience / 2 && !seen.differences.empty()) {
      may_hang_up_again = false;
      controls_.say(
          "the fabric comes no nearer; reloading OpenSM again, in case it was in a sweep");
      reloader_.hang_up(master);
      continue;
    }
    if (os::Clock::now() > deadline) return seen;
  }
}

}  // namespace ibwarden::rollout
