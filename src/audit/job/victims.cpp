#include "job/victims.hpp"

#include "ibwarden/audit/cabling_rules.hpp"
#include "ibwarden/audit/review_rules.hpp"
#include "ibwarden/audit/route_rules.hpp"
#include "ibwarden/audit/rules.hpp"
#include "ibwarden/fabric/adaptive.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/text/units.hpp"
#include "job/hidden_adapters.hpp"

namespace ibwarden::audit::job {

Victims::Victims(const Job& job)
    : job_(job),
      fabric_(job.snapshot.fabric),
      finder_(fabric_),
      may_lack_adapters_(hosts_that_gaps_may_hide(job)) {
  for (const auto& [where, ends] : job.traffic.stops()) {
    stopped_.try_emplace(where.second, job.placement.nobody()).first->second |=
        ends.senders | ends.receivers;
  }
  for (const auto& [where, ends] : job.traffic.possible_stops()) {
    may_stop_.try_emplace(where.second, job.placement.nobody()).first->second |=
        ends.senders | ends.receivers;
  }
}

Victims::Harm Victims::of(std::string_view rule, const Fault& fault) const {
  const bool is_gap = rule == rules::scan_incomplete.name;
  const auto node = finder_.node(*fault.near_end);
  if (is_gap && node && kept_all_counters_unread(*node)) return {~job_.placement.nobody()};
  const bool is_possible = rule == rules::route_possible_drop.name;
  if (node &&
      (is_gap || is_possible || is_one_of(rule, {rules::route_unreachable, rules::route_loop}))) {
    const auto& stops = is_possible ? may_stop_ : stopped_;
    const auto stop = stops.find({*node, fault.near_end->port.value_or(kManagementPort)});
    if (stop != stops.end()) return {stop->second};
  }
  HostSet own = job_.placement.nobody();
  for (const PortPlace* end : fault.ends()) own |= at_adapter(rule, *end);
  if (own.any() || !node) return {own};
  if (!fabric_.node(*node).is_switch()) {
    return {is_gap && has_unread_name(fabric_.node(*node)) ? may_lack_adapters_ : own};
  }
  const auto port = finder_.port(*fault.near_end);
  if (rule == rules::topology_uneven_uplinks.name) return of_uneven_cables(*fault.near_end, *node);
  if (!port) return of_switch(rule, *node);
  if (fate_at(fabric_, *port, true) == Fate::onward) return {behind(*port)};
  return is_gap ? Harm{of_unseen(*port) | of_unjudged_uplinks(*node)} : of_empty_port(fault, *port);
}

// If a sweep can read no counters at all, it has a single gap for that, at its own port.
bool Victims::kept_all_counters_unread(NodeId node) const {
  const Snapshot& snapshot = job_.snapshot;
  return snapshot.counters && snapshot.counters->empty() && snapshot.origin.local_port &&
         snapshot.origin.local_port->node == node;
}

HostSet Victims::at_adapter(std::string_view rule, const PortPlace& place) const {
  const Placement& placement = job_.placement;
  HostSet hosts = placement.nobody();
  const bool is_listed = rule == rules::job_missing_host.name;
  const bool is_host = is_listed || rule == rules::topology_missing_adapter.name;
  const auto node = is_host ? std::nullopt : finder_.node(place);
  if (node) {
    if (fabric_.node(*node).is_switch()) return hosts;
    const auto port = finder_.port(place);
    if (port && fabric_.port(*port).peer && !is_further_plane(fabric_, *port)) return behind(*port);
    hosts = through(*node);
  }
  const auto host =
      placement.host_named(place.host.empty() ? host_of_word(place.node) : place.host);
  if (host && (is_listed || placement.hosts[*host].is_whole)) hosts.set(*host);
  return hosts;
}

// The hosts that a bad cable hurts. In a tree these are the hosts below the cable, because a job
// avoids the cable by leaving them out. With --to, the hosts of --hosts at the routes' other end
// count too.
HostSet Victims::behind(PortRef port) const {
  const Placement& placement = job_.placement;
  HostSet hosts = placement.nobody();
  const auto peer = fabric_.port(port).peer;
  if (!peer) return hosts;
  for (const auto& [from, to] : {std::pair(port, *peer), std::pair(*peer, port)}) {
    if (const PlacedPort* placed = placement.port_at(from)) {
      hosts.set(placed->host);
      if (placement.has_targets && placed->sides.to) hosts |= placement.first_list;
    }
    if (!fabric_.node(from.node).is_switch()) continue;
    const Traffic::Ends ends = job_.traffic.ends_through(from);
    if (!leads_up(to)) hosts |= ends.senders;
    if (!leads_up(from)) hosts |= ends.receivers;
    if (placement.has_targets) hosts |= (ends.senders | ends.receivers) & placement.first_list;
  }
  return hosts;
}

HostSet Victims::through(NodeId node) const {
  HostSet hosts = job_.placement.nobody();
  for (const PortRef port : fabric_.ports_of(node)) hosts |= behind(port);
  return hosts;
}

bool Victims::leads_up(PortRef port) const {
  const auto peer = fabric_.port(port).peer;
  return peer && job_.tiers.is_tree() && job_.tiers.of(peer->node) > job_.tiers.of(port.node);
}

Victims::Harm Victims::of_switch(std::string_view rule, NodeId node) const {
  if (rule == rules::device_firmware.name) return {job_.placement.nobody()};
  return rule == rules::topology_oversubscribed.name ? of_lost_uplink(node) : Harm{through(node)};
}

// A spine that is named without a port may lack cables to the tier below instead. In the top tier
// that is the only possibility, and then any switch below may have lost an uplink.
Victims::Harm Victims::of_uneven_cables(const PortPlace& place, NodeId node) const {
  const unsigned tier = job_.tiers.of(node);
  if (place.port || tier == 1) return of_lost_uplink(node);
  Harm harm{through(node)};
  if (std::ranges::any_of(fabric_.ports_of(node), [&](PortRef port) { return leads_up(port); })) {
    return harm;
  }
  for (const NodeId id : fabric_.ids()) {
    if (job_.tiers.of(id) + 1 != tier) continue;
    if (const Harm below = of_lost_uplink(id); !below.is_spare) harm.hosts |= below.hosts;
  }
  return harm;
}

// Other jobs share a switch's uplinks, so one that is lost costs bandwidth unless the rest can
// carry all that lies below.
Victims::Harm Victims::of_lost_uplink(NodeId node) const {
  Harm harm{job_.placement.nobody()};
  double up = 0;
  double down = 0;
  bool is_overloaded = false;
  for (const PortRef port : fabric_.ports_of(node)) {
    if (fate_at(fabric_, port, true) != Fate::onward) continue;
    const PortRef peer = fabric_.port(port).peer.value();
    if (fabric_.node(peer.node).is_aggregation_node()) continue;
    (leads_up(port) ? up : down) += fabric_.link_at(port).rate.bits_per_second();
    if (!leads_up(port)) continue;
    harm.hosts |= behind(port);
    is_overloaded = is_overloaded || job_.overload_at(port) || job_.overload_at(peer);
  }
  if (!job_.traffic.knows_rates()) return harm;
  harm.is_spare = up >= down && !is_overloaded;
  harm.remark = fmt::format("the switch has {} of uplinks for {} of downlinks",
                            text::format_bit_rate(up), text::format_bit_rate(down));
  return harm;
}

// A cable that carries nothing matters if it would have carried some of the job's traffic.
Victims::Harm Victims::of_empty_port(const Fault& fault, PortRef port) const {
  std::optional<NodeId> far;
  if (fault.far_end != nullptr) {
    far = finder_.node(*fault.far_end);
    const bool is_adapter = far ? !fabric_.node(*far).is_switch() : !fault.far_end->host.empty();
    if (is_adapter) return {job_.placement.nobody()};
  }
  if (!job_.tiers.is_tree()) return {far ? through(port.node) & through(*far) : through(port.node)};
  if (!far)
    return may_be_an_uplink(port) ? of_lost_uplink(port.node) : Harm{job_.placement.nobody()};
  return of_lost_uplink(job_.tiers.of(*far) < job_.tiers.of(port.node) ? *far : port.node);
}

// True unless most switches of the same tier use this port number for something else.
bool Victims::may_be_an_uplink(PortRef port) const {
  int votes = 0;
  for (const NodeId id : fabric_.ids()) {
    const PortRef same{id, port.port};
    if (job_.tiers.of(id) != job_.tiers.of(port.node) || !fabric_.node(id).has_port(port.port))
      continue;
    if (fabric_.port(same).peer) votes += leads_up(same) ? 1 : -1;
  }
  return votes >= 0;
}

// The audit does not judge the uplinks of a switch that has an unseen port. If the switch has fewer
// than another of its tier, the gap must stay in the report, or it would hide a missing uplink.
HostSet Victims::of_unjudged_uplinks(NodeId node) const {
  const auto uplinks_of = [&](NodeId id) {
    return std::ranges::count_if(fabric_.ports_of(id),
                                 [&](PortRef port) { return leads_up(port); });
  };
  const auto own = uplinks_of(node);
  const auto has_more = [&](NodeId id) {
    return job_.tiers.of(id) == job_.tiers.of(node) && uplinks_of(id) > own;
  };
  const Harm harm = of_lost_uplink(node);
  const bool may_hurt = !harm.is_spare && std::ranges::any_of(fabric_.ids(), has_more);
  return may_hurt ? harm.hosts : job_.placement.nobody();
}

// The hosts that an unseen port may concern. The forwarding tables show whether their routes use
// it. Without tables, or with adaptive routing, any route through the switch might.
HostSet Victims::of_unseen(PortRef port) const {
  if (fabric_.port(port).peer) return job_.placement.nobody();
  const bool keeps_to_table =
      job_.snapshot.forwarding && !may_adapt(job_.snapshot, port.node, kEveryLevel);
  if (keeps_to_table || job_.traffic.route_count() == 0) return may_lack_adapters_;
  return may_lack_adapters_ | through(port.node);
}

}  // namespace ibwarden::audit::job
