#include "baseline/recheck.hpp"

#include "health/repairs.hpp"
#include "ibwarden/audit/cabling_rules.hpp"
#include "ibwarden/audit/manager_rules.hpp"
#include "ibwarden/audit/review_rules.hpp"
#include "ibwarden/audit/route_rules.hpp"
#include "ibwarden/audit/rules.hpp"
#include "ibwarden/fabric/adaptive.hpp"
#include "ibwarden/fabric/hosts.hpp"
#include "ibwarden/fabric/names.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::audit {
namespace {

constexpr std::chrono::minutes kQuietTimeThatCounts{10};

Recheck::Result repaired(std::string evidence = {}) { return {true, std::move(evidence)}; }
Recheck::Result in_doubt(std::string why) { return {false, std::move(why)}; }

bool is_about_routes(std::string_view rule) {
  return is_one_of(rule, {rules::route_unreachable, rules::route_loop, rules::route_credit_loop,
                          rules::route_unbalanced, rules::job_overloaded,
                          rules::route_possible_drop, rules::route_possible_credit_loop});
}

bool is_about_adaptive_routing(std::string_view rule) {
  return is_one_of(rule, {rules::route_adaptive_mismatch, rules::route_possible_drop,
                          rules::route_possible_credit_loop});
}

bool is_about_counters(std::string_view rule) {
  return is_one_of(rule, {rules::link_errors, rules::link_flapping});
}

bool is_about_link_health(std::string_view rule) {
  return is_one_of(rule, {rules::link_ber, rules::link_ber_rising, rules::link_hot});
}

std::ptrdiff_t trunk_count(const Fabric& fabric, NodeId id) {
  return std::ranges::count_if(fabric.node(id).ports, [&](const Port& port) {
    return port.peer && fabric.node(port.peer->node).is_switch();
  });
}

// The lesser of the two ends' values, and whether they agree.
std::pair<unsigned, bool> agreed_setting(const Fabric& fabric, PortRef port, bool of_mtu) {
  const auto at = [&](PortRef end) -> unsigned {
    const PortSettings settings = fabric.port(end).settings.value_or(PortSettings());
    return of_mtu ? settings.mtu : settings.operational_vls;
  };
  const unsigned far = at(fabric.port(port).peer.value_or(port));
  return {std::min(at(port), far), at(port) == far && far != 0};
}

}  // namespace

bool is_about_managers(std::string_view rule) {
  return std::ranges::find(rules::kManagerRules, rule, &Rule::name) != rules::kManagerRules.end();
}

bool could_show(const Snapshot& snapshot, std::string_view rule) {
  if (is_about_counters(rule)) return snapshot.counters.has_value();
  if (is_about_managers(rule)) return snapshot.managers.has_value();
  // Turning adaptive routing off everywhere does not count as a repair.
  if (is_about_adaptive_routing(rule) && adaptive_levels(snapshot) == 0) return false;
  if (is_about_routes(rule)) return snapshot.forwarding.has_value();
  if (rule == rules::topology_partition_mismatch.name) return snapshot.partitions.has_value();
  if (rule == rules::link_weak_optics.name) return !snapshot.cables.empty();
  if (is_about_link_health(rule)) return !snapshot.link_health.empty();
  if (rule == rules::device_firmware.name) return !snapshot.firmware.empty();
  if (is_one_of(rule, {rules::link_mtu_mismatch, rules::link_vl_mismatch,
                       rules::topology_subnet_prefix})) {
    return holds_port_settings(snapshot);
  }
  const bool takes_two_readings =
      is_one_of(rule, {rules::link_fec, rules::link_congested, rules::link_stalled,
                       rules::link_discards, rules::link_counters_saturated});
  return !takes_two_readings;
}

Recheck::Recheck(const Snapshot& baseline, const Snapshot& snapshot, const PlaceFinder& finder)
    : baseline_(baseline), snapshot_(snapshot), now_(finder), then_(baseline.fabric) {
  if (baseline.counters && snapshot.counters) {
    activity_.emplace(baseline, snapshot, time_between(baseline, snapshot).value_or(Seconds()));
  }
  for (const Gap& gap : snapshot.gaps) {
    if (gap.port) unread_.insert(*gap.port);
  }
  for (const Node& node : snapshot.fabric.nodes()) {
    if (is_host_adapter(node)) ports_gained_[own_host_of(node)] += node.cable_count();
  }
  for (const Node& node : baseline.fabric.nodes()) {
    if (is_host_adapter(node)) ports_gained_[own_host_of(node)] -= node.cable_count();
  }
  lost_a_host_port_ =
      std::ranges::any_of(ports_gained_, [](const auto& host) { return host.second < 0; });
}

Recheck::Result Recheck::of(std::string_view rule, const Fault& fault,
                            const std::vector<Fault>& all) const {
  if (could_show(baseline_, rule) && !could_show(snapshot_, rule)) {
    return in_doubt(is_about_link_health(rule)
                        ? "this reading was made without --link-health"
                        : "this reading lacks the kind of data that showed the fault");
  }
  const bool rests_on_the_whole = is_about_routes(rule) || is_about_managers(rule) ||
                                  fault.near_end == nullptr || rule == rules::topology_split.name;
  if (rests_on_the_whole && !snapshot_.complete()) return in_doubt("this reading is incomplete");
  if (is_about_routes(rule) && lost_a_host_port_) {
    return in_doubt("some hosts have left the fabric since, and their routes with them");
  }
  if (fault.near_end == nullptr || is_about_managers(rule)) return repaired();
  if (is_one_of(rule, {rules::topology_missing_adapter, rules::job_missing_host})) {
    return of_host(rule, *fault.near_end);
  }
  if (is_one_of(rule, {rules::topology_duplicate_guid, rules::topology_duplicate_lid})) {
    for (const Fault& twin : all) {
      if (auto why = why_unseen(*twin.near_end)) return in_doubt(std::move(*why));
    }
  }
  if (auto why = why_unseen(*fault.near_end)) return in_doubt(std::move(*why));
  const bool needs_no_link = is_about_routes(rule) && rule != rules::job_overloaded.name;
  if (needs_no_link || rule == rules::link_unexpected.name) return repaired();
  if (!fault.near_end->port) return of_node(rule, *fault.near_end);
  const auto port = now_.port(*fault.near_end);
  if (!port || !snapshot_.fabric.port(*port).peer) return in_doubt("the port has no link now");
  return of_cable(rule, fault, *port);
}

bool Recheck::has_lost_its_link(const Fault& fault) const {
  if (fault.near_end == nullptr || fault.far_end == nullptr || !snapshot_.complete()) return false;
  const auto had_one = then_.port(*fault.near_end);
  if (!had_one || !baseline_.fabric.port(*had_one).peer) return false;
  const auto port = now_.port(*fault.near_end);
  return !port || !snapshot_.fabric.port(*port).peer;
}

std::optional<std::string> Recheck::why_unseen(const PortPlace& place) const {
  const auto id = now_.node(place);
  if (!id) {
    return place.node + (snapshot_.complete() ? " is not in the fabric now" : " was not seen now");
  }
  const bool is_unread = unread_.contains({*id, kManagementPort}) ||
                         unread_.contains({*id, place.port.value_or(kManagementPort)});
  if (is_unread) return place.node + " could not be read now";
  return std::nullopt;
}

Recheck::Result Recheck::of_host(std::string_view rule, const PortPlace& place) const {
  // The list is the same, so each of its names is either found or reported.
  if (rule == rules::job_missing_host.name) return repaired();
  const auto gained = ports_gained_.find(place.node);
  if (gained != ports_gained_.end() && gained->second > 0 && snapshot_.complete())
    return repaired();
  return in_doubt("the host was not seen to have all of its adapters");
}

Recheck::Result Recheck::of_node(std::string_view rule, const PortPlace& place) const {
  const NodeId id = now_.node(place).value();
  if (rule == rules::route_adaptive_mismatch.name && !snapshot_.adaptive.contains(id)) {
    return in_doubt("its adaptive routing was not read now");
  }
  if (rule == rules::device_firmware.name && !snapshot_.firmware.contains(id)) {
    return in_doubt("its firmware version was not read now");
  }
  if (rule == rules::scan_incomplete.name && !snapshot_.origin.was_swept()) {
    return in_doubt("this reading is from a dump, not from a scan of the fabric");
  }
  const auto earlier = then_.node(place);
  if (rule != rules::topology_uneven_uplinks.name || !earlier) return repaired();
  if (trunk_count(snapshot_.fabric, id) > trunk_count(baseline_.fabric, *earlier))
    return repaired();
  const auto peer_of = [](const Fabric& fabric) {
    return [&fabric](const Port& port) {
      return port.peer ? fabric.node(port.peer->node).guid : Guid{};
    };
  };
  const bool was_recabled =
      trunk_count(snapshot_.fabric, id) == trunk_count(baseline_.fabric, *earlier) &&
      !std::ranges::is_permutation(snapshot_.fabric.node(id).ports,
                                   baseline_.fabric.node(*earlier).ports, {},
                                   peer_of(snapshot_.fabric), peer_of(baseline_.fabric));
  return was_recabled ? repaired() : in_doubt("the switch has no more cables than it had");
}

Recheck::Result Recheck::of_cable(std::string_view rule, const Fault& fault, PortRef port) const {
  const Fabric& fabric = snapshot_.fabric;
  const PortRef peer = fabric.port(port).peer.value();
  if (fate_at(fabric, port, true) != Fate::onward) return in_doubt("the link is not active now");
  if (auto why = why_unseen(place_of(fabric, peer))) return in_doubt(std::move(*why));
  const bool is_same_cable = fault.far_end == nullptr || now_.port(*fault.far_end) == peer;
  if (rule == rules::topology_rail_mismatch.name && is_same_cable) {
    return in_doubt("the cable has not moved");
  }
  if (is_one_of(rule, {rules::topology_rail_mismatch, rules::topology_uneven_uplinks,
                       rules::link_miswired, rules::link_missing, rules::link_untrained})) {
    return repaired("now leads to " + port_name(fabric, peer));
  }
  if (!is_same_cable) return in_doubt("the port leads to " + port_name(fabric, peer) + " now");
  if (rule == rules::link_degraded.name) return of_rate(fault, port);
  if (is_about_counters(rule)) return of_counters(rule, port);
  if (is_about_link_health(rule)) return of_link_health(rule, port);
  if (rule == rules::link_weak_optics.name) {
    const auto module = snapshot_.cables.find(port);
    const bool is_measured =
        module != snapshot_.cables.end() && !module->second.receive_power.empty();
    return is_measured ? repaired() : in_doubt("its optical power was not read this time");
  }
  if (rule == rules::scan_incomplete.name && !snapshot_.origin.was_swept()) {
    return in_doubt("this reading is from a dump, not from a scan of the fabric");
  }
  if (rule == rules::topology_subnet_prefix.name &&
      !fabric.node(port.node).addressed_port(port.port).settings) {
    return in_doubt("its prefix was not read now");
  }
  const auto earlier = then_.port(*fault.near_end);
  if (earlier && is_one_of(rule, {rules::link_mtu_mismatch, rules::link_vl_mismatch})) {
    const bool of_mtu = rule == rules::link_mtu_mismatch.name;
    if (agreed_setting(fabric, port, of_mtu) <=
        agreed_setting(baseline_.fabric, *earlier, of_mtu)) {
      return in_doubt("its setting is no better than it was");
    }
  }
  return repaired();
}

Recheck::Result Recheck::of_rate(const Fault& fault, PortRef port) const {
  const LinkRate rate = snapshot_.fabric.link_at(port).rate;
  const auto earlier = then_.port(*fault.near_end);
  if (earlier && is_slower(baseline_.fabric.link_at(*earlier).rate, rate)) {
    return repaired("now runs at " + with_bit_rate(rate));
  }
  return in_doubt("the link is no faster than it was");
}

Recheck::Result Recheck::of_link_health(std::string_view rule, PortRef port) const {
  const Fabric& fabric = snapshot_.fabric;
  for (const PortRef end : {port, fabric.port(port).peer.value()}) {
    const auto earlier = then_.port(place_of(fabric, end));
    if (link_health_at(baseline_, earlier) == nullptr) continue;
    auto why = doubt_about_repair(rule, baseline_, earlier.value(), link_health_at(snapshot_, end));
    if (why) return in_doubt(std::move(*why));
  }
  return repaired();
}

Recheck::Result Recheck::of_counters(std::string_view rule, PortRef port) const {
  std::vector<Counter> counters = {Counter::link_downed};
  if (rule == rules::link_errors.name) {
    counters = {Counter::symbol_errors,
                Counter::receive_errors,
                Counter::fec_uncorrectable_blocks,
                Counter::link_error_recoveries,
                Counter::local_link_integrity_errors,
                Counter::buffer_overrun_errors};
  }
  bool is_new_hardware = false;
  bool was_reset = false;
  bool carried_data = false;
  for (const PortRef end : {port, snapshot_.fabric.port(port).peer.value()}) {
    if (!snapshot_.counters.value().contains(end))
      return in_doubt("its counters were not read now");
    // New hardware has no earlier reading. The audit judged its totals, and found no fault.
    const auto moved = activity_.value().at(end);
    is_new_hardware = is_new_hardware || !moved;
    if (!moved) continue;
    carried_data = carried_data ||
                   moved->change(Counter::transmit_data).value_or(CounterChange()).increase != 0;
    was_reset = was_reset || moved->was_reset();
    const PortCounters& before =
        baseline_.counters.value().at(activity_.value().earlier(end).value());
    const LinkHealth* health = link_health_at(snapshot_, end);
    for (const Counter counter : counters) {
      if (counter == Counter::fec_uncorrectable_blocks && health != nullptr &&
          health->retransmits())
        continue;
      const bool had_counted = before.get(counter).value_or(0) != 0;
      if (had_counted && !moved->change(counter))
        return in_doubt(fmt::format("{} was not read now", name_of(counter)));
      const CounterChange change = moved->change(counter).value_or(CounterChange());
      if (change.saturated) return in_doubt(fmt::format("{} is saturated", name_of(counter)));
      if (change.increase == 0) continue;
      return in_doubt(fmt::format("{} has risen by {}", name_of(counter), change.increase));
    }
  }
  if (was_reset) return repaired("no new errors or drops since its counters were reset");
  if (!time_between(baseline_, snapshot_) &&
      !(baseline_.origin.was_swept() && snapshot_.origin.was_swept())) {
    return in_doubt(
        "no new errors or drops since the baseline, but one of the files does not say when it was "
        "taken");
  }
  const std::string quiet =
      "no new errors or drops in " + text::format_period(activity_.value().elapsed());
  if (is_new_hardware) return repaired(quiet);
  if (activity_.value().elapsed() < kQuietTimeThatCounts)
    return in_doubt(quiet + ", which is too short a time to confirm a repair");
  return carried_data ? repaired(quiet) : in_doubt(quiet + ", but the link carried no data");
}

}  // namespace ibwarden::audit
