#include "ibwarden/audit/trace.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "ibwarden/audit/audit.hpp"
#include "ibwarden/audit/route_rules.hpp"
#include "ibwarden/audit/rules.hpp"
#include "ibwarden/fabric/by_cause.hpp"
#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/text/strings.hpp"
#include "routes/fate.hpp"
#include "trace/hops.hpp"
#include "trace/other_ways.hpp"
#include "trace/partitions.hpp"

namespace ibwarden::audit {
namespace tracing {
namespace {

std::vector<Turn> all_hops(const Route& route, const OtherWays& others) {
  std::vector<Turn> hops = others.turns();
  hops.insert(hops.end(), route.hops.begin(), route.hops.end());
  return hops;
}

// The ports that the packets may use, and port 0 of their nodes, which stands for the whole node.
std::set<PortRef> ports_on(const Fabric& fabric, const Route& route, const OtherWays& others) {
  std::set<PortRef> ports;
  const auto add = [&](PortRef port) { ports.insert({port, {port.node, kManagementPort}}); };
  for (const PortRef port : {route.source.port, route.destination.port, route.stop}) add(port);
  for (const OtherWays::Stop& stop : others.stops) add(stop.port);
  for (const Turn hop : all_hops(route, others)) {
    add(hop.output);
    add(fabric.port(hop.output).peer.value());
  }
  return ports;
}

class Tracer {
 public:
  Tracer(const Snapshot& snapshot, const Route& route, const OtherWays& others, ServiceLevel sl,
         const tenants::PartitionNames& names)
      : snapshot_(snapshot),
        fabric_(snapshot.fabric),
        route_(route),
        others_(others),
        sl_(sl),
        partitions_(snapshot, route, others, names),
        report_(report_on(snapshot)),
        treatments_(treatments_at(snapshot, route.hops, sl)),
        other_ways_(snapshot, route, others, sl, treatments_) {}

  Report finish() && {
    describe();
    add_hops(report_, snapshot_, route_, treatments_);
    report_end();
    partitions_.report_to(report_);
    report_lanes();
    other_ways_.report_to(report_);
    report_cables();
    report_shared_lids();
    add_limits();
    return std::move(report_);
  }

 private:
  std::string name_of_end(const Endpoint& end) const {
    return fmt::format("{} ({})", routes::endpoint_name(fabric_, end.port),
                       is_unicast(end.lid) ? "LID " + to_string(end.lid) : "no LID");
  }

  bool arrives() const {
    const auto stops = [](const auto& hop) { return hop && !hop->is_served(); };
    return route_.fate == Fate::delivered && std::ranges::none_of(treatments_, stops) &&
           !partitions_.stop_it();
  }

  void describe() {
    std::string line =
        fmt::format("{} from {} to {}: {}", sl_, name_of_end(route_.source),
                    name_of_end(route_.destination), text::counted(route_.hops.size(), "hop"));
    std::vector<LinkRate> rates;
    rates.reserve(route_.hops.size());
    for (const Turn hop : route_.hops) rates.push_back(fabric_.link_at(hop.output).rate);
    const auto slowest = std::ranges::min_element(rates, {}, &LinkRate::bits_per_second);
    if (arrives() && slowest != rates.end() && slowest->known()) {
      line += (std::ranges::count(rates, *slowest) == std::ssize(rates) ? " at "
                                                                        : ", the slowest at ") +
              with_bit_rate(*slowest);
    }
    const bool unknown = is_unknown(route_.fate) && !partitions_.stop_it();
    if (!others_.empty()) line += " by the forwarding tables";
    if (!arrives()) line += unknown ? ", and the rest is not known" : ", and it does not arrive";
    const bool in_doubt = arrives() && (other_ways_.leaves_doubt() || partitions_.may_stop_some());
    if (in_doubt) line += ", but on other paths it may not arrive";
    report_.headlines = {report_.headlines.front(), line};

    const auto end_json = [&](const Endpoint& end) {
      text::Json::Object object = port_json(fabric_, end.port);
      object.emplace_back("lid", number(end.lid));
      return object;
    };
    report_.details = {{"source", end_json(route_.source)},
                       {"destination", end_json(route_.destination)},
                       {"sl", number(sl_)},
                       {"arrives", unknown || in_doubt ? text::Json() : text::Json(arrives())}};
  }

  void report_end() {
    if (route_.fate == Fate::delivered) return;
    if (route_.fate == Fate::loop) return report_loop();
    Places places;
    routes::add_stop(places, fabric_, route_.stop);
    const std::string node = fabric_.node(route_.stop.node).name();
    if (is_unknown(route_.fate)) {
      if (!std::exchange(report_.complete, false)) return;  // a gap says why
      report_
          .add(rules::scan_incomplete, std::move(places),
               fmt::format("where {} sends LID {} is not known", node, route_.destination.lid))
          .fix = "take the topology and every switch's table again, or trace on the live fabric";
    } else if (route_.fate == Fate::no_lid) {
      report_.add(rules::route_unreachable, std::move(places), node + " has no LID").fix =
          "check that its link is up, and that a subnet manager runs, with sminfo";
    } else if (!fabric_.node(route_.stop.node).is_switch() && route_.hops.empty()) {
      report_.add(rules::route_unreachable, std::move(places), "the source's link is not active")
          .fix = "check its cable, and that a subnet manager runs, with sminfo";
    } else {
      report_.add(rules::route_unreachable, std::move(places),
                  fmt::format("packets for LID {} are dropped: {} {}", route_.destination.lid, node,
                              routes::what_it_does(route_.fate)));
    }
  }

  void report_loop() {
    std::vector<PortRef> cycle;
    Places places;
    for (const Turn hop : route_.hops) {
      if (cycle.empty() && hop.output.node != route_.stop.node) continue;
      cycle.push_back(hop.output);
      add_cable(places, fabric_, hop.output);
    }
    report_.add(rules::route_loop, std::move(places),
                fmt::format("packets for LID {} circle {}", route_.destination.lid,
                            routes::cycle_text(fabric_, cycle)));
  }

  // One finding for each thing that happens, with every hop where it does.
  void report_lanes() {
    const std::vector<std::string> losses = demotions(treatments_);
    ByCause<Cause, std::vector<unsigned>> hops_by_cause;
    for (unsigned i = 0; i < treatments_.size(); ++i) {
      if (const auto cause = cause_at(treatments_[i], losses[i]))
        hops_by_cause[*cause].push_back(i + 1);
    }
    for (const auto& [cause, hops] : hops_by_cause) {
      Places places;
      for (const unsigned hop : hops) add_cable(places, fabric_, route_.hops[hop - 1].output);
      report_.add(*cause.first, std::move(places),
                  fmt::format("at hop{} {}, {} {}", hops.size() == 1 ? "" : "s", text::ranges(hops),
                              sl_, cause.second));
    }
  }

  // The audit's own judgement of the cables on the route, so that the two commands never differ.
  void report_cables() {
    std::set<std::pair<Guid, PortNumber>> used;
    for (const Turn hop : all_hops(route_, others_)) {
      for (const PortRef end : {hop.output, fabric_.port(hop.output).peer.value()}) {
        used.emplace(fabric_.node(end.node).guid, end.port);
      }
    }
    for (Finding& finding : audit(snapshot_).findings) {
      if (!finding.rule.starts_with("link.") || finding.severity == Severity::info) continue;
      const std::size_t elsewhere = std::erase_if(finding.where, [&](const Place& place) {
        const auto* port = std::get_if<PortPlace>(&place);
        return port == nullptr || !port->port || !used.contains({port->guid, *port->port});
      });
      if (elsewhere != 0) {
        finding.message += others_.empty() ? "; only those on this path are listed"
                                           : "; only those that these packets may take are listed";
      }
      if (!finding.where.empty()) report_.findings.push_back(std::move(finding));
    }
  }

  // The tables lead to only one of the ports that have a LID. The source's LID matters too, because
  // acknowledgements are sent to it.
  void report_shared_lids() {
    const auto is_an_end = [&](PortRef port) {
      return port == route_.source.port || port == route_.destination.port;
    };
    for (const SharedLid& shared : shared_lids(fabric_)) {
      if (std::ranges::none_of(shared.ports, is_an_end)) continue;
      Places places;
      for (const PortRef port : shared.ports) add_cable(places, fabric_, port);
      report_.add(rules::topology_duplicate_lid, std::move(places),
                  fmt::format("an end of this route shares LID {} with another port", shared.lid));
    }
  }

  void add_limits() {
    const auto skip = [&](bool applies, std::string what, std::string why) {
      if (applies) report_.not_checked.push_back({std::move(what), std::move(why)});
    };
    const auto any = [&](auto holds) {
      return std::ranges::any_of(treatments_, holds) ||
             std::ranges::any_of(other_ways_.treatments(), holds);
    };
    skip(any([](const auto& hop) { return !hop || hop->service == Treatment::Service::unknown; }),
         "lanes and shares marked ?", "those ports' QoS tables are not known");
    skip(any([](const auto& hop) { return hop && hop->assumed; }),
         "lanes that depend on the input port",
         "the snapshot has the SL-to-VL table of a different input port, which was assumed to be "
         "the same");
    skip(any([](const auto& hop) { return hop && hop->service == Treatment::Service::high; }) &&
             snapshot_.origin.forgets_settings(),
         "the share of a high-priority lane", "ibsim does not store the high limit");
    skip(!snapshot_.counters, "errors", "the file has no counters");
    const Port& target = fabric_.port(route_.destination.port);
    skip(target.lmc != 0,
         fmt::format("the routes to the other LIDs from {} to {}", target.lid,
                     number(target.lid) + (1U << target.lmc) - 1),
         "give one of them as the destination");
    const auto shares_lid = [&](const SharedLid& shared) {
      return std::ranges::count(shared.ports, route_.destination.port) != 0;
    };
    skip(std::ranges::any_of(shared_lids(fabric_), shares_lid), "which port the LID is meant for",
         "another port has the same LID");
    add_adaptive_limits();
  }

  void add_adaptive_limits() {
    const LevelSet adaptive = adaptive_levels(snapshot_);
    const auto is_known = [&](Turn hop) {
      return !fabric_.node(hop.output.node).is_switch() ||
             snapshot_.adaptive.contains(hop.output.node);
    };
    if (!others_.empty()) return report_.not_checked.push_back(groups_are_assumed());
    if (route_.hops.size() <= 2) return;
    if ((adaptive & level_bit(sl_)) != 0)
      return report_.not_checked.push_back(groups_are_assumed());
    if (adaptive != 0 && std::ranges::all_of(route_.hops, is_known)) {
      return report_.headlines.push_back(fmt::format("{} is not routed adaptively", sl_));
    }
    report_.not_checked.push_back({"adaptive routing",
                                   "this is the route of the forwarding tables, and a switch with "
                                   "adaptive routing also uses other routes"});
  }

  const Snapshot& snapshot_;
  const Fabric& fabric_;
  const Route& route_;
  const OtherWays& others_;
  ServiceLevel sl_;
  RoutePartitions partitions_;
  Report report_;
  std::vector<std::optional<Treatment>> treatments_;
  OtherWaysTrace other_ways_;
};

}  // namespace
}  // namespace tracing

Report trace(Snapshot snapshot, const Route& route, ServiceLevel sl,
             const tenants::PartitionNames& names, std::optional<OtherWays> others) {
  if (!others) others = other_ways(snapshot, route, level_bit(sl));
  const std::set<PortRef> ports = tracing::ports_on(snapshot.fabric, route, *others);
  // If no counters can be read at all, the gap is recorded at the local port, which may not be on
  // the route.
  const bool lacks_counters = snapshot.counters && std::ranges::any_of(route.hops, [&](Turn hop) {
                                return !snapshot.counters->contains(hop.output);
                              });
  std::erase_if(snapshot.gaps, [&](const Gap& gap) {
    if (lacks_counters && gap.port && gap.port == snapshot.origin.local_port) return false;
    return !gap.port || !ports.contains(*gap.port);
  });
  return tracing::Tracer(snapshot, route, *others, sl, names).finish();
}

}  // namespace ibwarden::audit
