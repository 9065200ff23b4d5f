#include "ibwarden/audit/baseline.hpp"

#include <algorithm>
#include <set>

#include "ibwarden/audit/activity.hpp"

namespace ibwarden::audit {

void check_baseline(const Snapshot& baseline, const FilePlace& where, const Snapshot& snapshot) {
  if (snapshot.fabric.nodes().empty()) return;
  const auto is_known = [&](const Node& node) {
    return baseline.fabric.find(node.guid).has_value();
  };
  if (std::ranges::none_of(snapshot.fabric.nodes(), is_known)) {
    throw Error(where, "has no node in common with this fabric",
                "give a snapshot of the same subnet");
  }
  const auto elapsed = time_between(baseline, snapshot);
  if (baseline.counters && snapshot.counters && elapsed && elapsed->count() <= 0) {
    throw Error(where,
                fmt::format("was taken at {}, which is not before {}", baseline.origin.taken_at,
                            snapshot.origin.taken_at),
                "give the earlier snapshot as the baseline, and check the hosts' clocks");
  }
}

void add_gaps_of_first_reading(const Snapshot& first, Snapshot& second) {
  std::set<std::optional<PortRef>> missed_again;
  for (const Gap& gap : second.gaps) missed_again.insert(gap.port);
  for (Gap gap : first.gaps) {
    const auto node =
        gap.port ? second.fabric.find(first.fabric.node(gap.port->node).guid) : std::nullopt;
    const bool is_there = node && second.fabric.node(*node).has_port(gap.port->port);
    gap.port = is_there ? std::optional(PortRef{*node, gap.port->port}) : std::nullopt;
    if (missed_again.contains(gap.port)) continue;
    gap.what += " in the first reading";
    second.gaps.push_back(std::move(gap));
  }
}

}  // namespace ibwarden::audit
