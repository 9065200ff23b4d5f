#include "shape.hpp"

namespace ibwarden::audit {
namespace {

bool has_uplink(const Shape& shape, NodeId id) {
  return std::ranges::any_of(shape.fabric.node(id).ports, [&](const Port& port) {
    return port.peer && shape.tiers.of(port.peer->node) > shape.tiers.of(id);
  });
}

void find_odd_cables(const Shape& shape, Report& report) {
  Places loops;
  Places level;
  for (const auto& [a, b, rate] : shape.fabric.links()) {
    const unsigned tier = shape.tiers.of(a.node);
    if (tier == 0 || tier != shape.tiers.of(b.node) || shape.explained[number(a.node)]) continue;
    if (a.node == b.node) {
      add_cable(loops, shape.fabric, a);
    } else if (shape.tiers.is_tree() && has_uplink(shape, a.node) && has_uplink(shape, b.node)) {
      add_cable(level, shape.fabric, a);
    }
  }
  const auto add = [&](Places places, std::string_view what) {
    const std::string cables = counted_that(places.size() / 2, "cable", "joins", "join");
    if (places.empty()) return;
    report.add(rules::topology_odd_cable, std::move(places), fmt::format("{} {}", cables, what));
  };
  add(std::move(loops), "a switch to itself");
  add(std::move(level), "two switches of one tier");
}

// Tiers are counted up from the hosts, so they are unreliable if very few hosts are up.
void check_tree(Shape& shape, Report& report) {
  std::size_t switches = 0;
  std::size_t hosts = 0;
  for (const NodeId id : shape.fabric.ids()) {
    switches += shape.fabric.node(id).is_switch() ? 1 : 0;
    hosts += shape.is_host(id) ? 1 : 0;
  }
  if (shape.tiers.is_tree() && 4 * hosts >= switches) {
    check_uplinks(shape, report);
    check_bandwidth(shape, report);
  } else if (switches > 2) {
    report.not_checked.push_back(
        {"uplinks and oversubscription", shape.tiers.is_tree()
                                             ? "too few hosts are up to work out the tiers"
                                             : "the switches do not form a tree"});
  }
}

}  // namespace

void check_cabling(const Snapshot& snapshot, const CablingPlan* plan, Report& report) {
  PlanOutcome outcome = plan != nullptr ? check_plan(snapshot, *plan, report)
                                        : PlanOutcome{Explained(snapshot.fabric.nodes().size())};
  const Fabric& fabric = outcome.mended ? *outcome.mended : snapshot.fabric;
  Shape shape{snapshot, fabric, Tiers(fabric), Sight(snapshot), std::move(outcome.explained)};
  if (shape.sight.blind()) return;
  check_pieces(shape, report);
  check_partitions(snapshot, report);
  find_odd_cables(shape, report);
  const NamedHosts hosts(fabric);
  check_adapter_counts(shape, hosts, report);
  check_rails(shape, hosts, report);
  check_tree(shape, report);
  check_single_points(shape, report);
}

}  // namespace ibwarden::audit
