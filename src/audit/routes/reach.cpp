#include "routes/reach.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "ibwarden/audit/route_rules.hpp"
#include "ibwarden/fabric/adaptive.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::audit::routes {
namespace {

constexpr std::size_t kLidsNamed = 4;
constexpr std::size_t kHostsNamed = 3;
constexpr std::size_t kMostHostsAsPlaces = 8;

std::string lids_of(const Reach::Loss& loss) {
  std::vector<std::string> words;
  words.reserve(kLidsNamed + 1);
  for (const Lid lid : loss.first_lids) words.push_back(to_string(lid));
  if (loss.lid_count > words.size()) {
    words.push_back(text::with_commas(loss.lid_count - words.size()) + " more");
  }
  return (loss.lid_count == 1 ? "LID " : "LIDs ") + text::listed(words);
}

std::string example_of(const Fabric& fabric, const Reach::Loss& loss) {
  return fmt::format("from {} to {}", endpoint_name(fabric, loss.source),
                     endpoint_name(fabric, loss.destination));
}

template <typename Map, typename Weight>
std::vector<const typename Map::value_type*> heaviest_first(const Map& map, Weight weight) {
  std::vector<const typename Map::value_type*> entries;
  for (const auto& entry : map) {
    if (weight(entry.second) != 0) entries.push_back(&entry);
  }
  std::stable_sort(entries.begin(), entries.end(), [&](const auto* a, const auto* b) {
    return weight(a->second) > weight(b->second);
  });
  return entries;
}

std::uint64_t host_routes(const Reach::Losses& losses) { return losses.hosts.routes; }

}  // namespace

void Reach::Loss::add(PortRef from, const Destination& to, std::uint64_t count) {
  if (lid_count++ == 0) std::tie(source, destination) = std::pair(from, to.port);
  if (first_lids.size() < kLidsNamed) first_lids.push_back(to.lid);
  routes += count;
}

Reach::Reach(const Network& network, const Tenancy& tenancy)
    : network_(network), tenancy_(tenancy), first_unread_(network.switches.size()) {}

void Reach::add(const Destination& destination, const RouteTree& tree) {
  for (const SwitchIndex at : tree.order()) {
    const RouteTree::Step& step = tree.at(at);
    if (step.fate == Fate::onward) continue;
    const std::uint64_t routes = destination.is_host ? step.senders : 0;
    (step.fate == Fate::delivered ? delivered : is_unknown(step.fate) ? unknown : lost) += routes;
    const PortRef port{network_.switches[at].node, step.port};
    if (step.fate == Fate::unread) {
      if (first_unread_[at] == Lid{}) first_unread_[at] = destination.lid;
    } else if (step.fate == Fate::unseen) {
      ++unseen_[port];
    } else if (step.fate != Fate::delivered && (destination.is_host || step.senders != 0)) {
      // Engines need not route from one switch to another, and several do not.
      add_loss(drops_[step.fate][port], at, destination, tree);
      if (routes == 0) continue;
      lost_to_[step.fate][destination.port] += routes;
      if (!felt_.contains(step.fate) && tenancy_.is_used(destination, tree, at))
        felt_.insert(step.fate);
    }
  }
  for (const SwitchIndex end : tree.loops()) {
    std::vector<PortRef> cycle;
    for (SwitchIndex at = end; cycle.empty() || at != end; at = tree.at(at).next) {
      cycle.push_back(network_.channels[tree.at(at).channel].port);
    }
    add_loss(loops_[cycle], end, destination, tree);
    if (destination.is_host) lost += tree.at(end).senders;
  }
}

void Reach::add_possible(Spread::Destinations destinations, const Spread& spread) {
  // Each stop is listed once, although packets may enter a loop at any of its switches.
  std::map<std::pair<Fate, PortRef>, SwitchIndex> reached;
  for (const auto& [at, fate, port] : spread.stops()) {
    if (spread.origin(at) != kNowhere && !is_unknown(fate)) reached.try_emplace({fate, port}, at);
  }
  if (reached.empty()) return;
  RouteTree tree(network_);
  for (const Destination* to : destinations) {
    tree.grow(*to);
    for (const auto& [stop, at] : reached) {
      const bool is_certain = tree.at(tree.at(at).end).senders != 0;
      if (!is_certain) possible_[stop].add(network_.sender_at(spread.origin(at), *to), *to, 1);
    }
  }
}

void Reach::add_loss(Losses& losses, SwitchIndex at, const Destination& to, const RouteTree& tree) {
  const RouteTree::Step& step = tree.at(at);
  if (step.senders == 0) {
    return losses.management.add({network_.switches[at].node, kManagementPort}, to, 1);
  }
  (to.is_host ? losses.hosts : losses.management)
      .add(network_.sender_at(step.origin, to), to, step.senders);
}

void Reach::report_to(Report& report) const {
  for (const auto& entry : lost_to_) report_drops(report, entry.first);
  report_loops(report);
  report_possible(report);
  report_management(report);
  report_unknown(report);
}

void Reach::report_drops(Report& report, Fate fate) const {
  const Fabric& fabric = network_.fabric;
  Places places;
  std::uint64_t routes = 0;
  for (const auto* entry : heaviest_first(drops_.at(fate), host_routes)) {
    const Loss& loss = entry->second.hosts;
    routes += loss.routes;
    add_stop(places, fabric, entry->first,
             fmt::format("{}; {}, for example {}", lids_of(loss),
                         text::counted(loss.routes, "route"), example_of(fabric, loss)));
  }
  const auto hosts = heaviest_first(lost_to_.at(fate), std::identity());
  std::vector<std::string> names;
  for (const auto* host : hosts) {
    if (names.size() < kHostsNamed) names.push_back(endpoint_name(fabric, host->first));
    if (hosts.size() > kMostHostsAsPlaces) continue;
    places.emplace_back(
        place_of(fabric, host->first, "not reached by " + text::counted(host->second, "route")));
  }
  if (hosts.size() > names.size()) {
    names.push_back(text::counted(hosts.size() - names.size(), "other host"));
  }
  Finding& finding =
      report.add(rules::route_unreachable, std::move(places),
                 fmt::format("{} to {} {} dropped: a switch {}", text::counted(routes, "route"),
                             text::listed(names), routes == 1 ? "is" : "are", what_it_does(fate)));
  if (felt_.contains(fate)) return;
  finding.severity = Severity::warning;
  finding.message += adaptive_levels(network_.snapshot) == 0
                         ? "; partitions keep those hosts apart, so no job is affected yet"
                         : "; partitions keep those hosts apart, but adaptive routing may send "
                           "other hosts' packets the same way";
}

void Reach::report_possible(Report& report) const {
  if (possible_.empty()) return;
  Places places;
  for (const auto& [stop, loss] : possible_) {
    add_stop(places, network_.fabric, stop.second,
             fmt::format("{}; {}, for example {}", what_it_does(stop.first), lids_of(loss),
                         example_of(network_.fabric, loss)));
  }
  report.add(rules::route_possible_drop, std::move(places),
             "adaptive routing may send packets between hosts to a switch that does not pass them "
             "on; the tables do not send them there");
}

void Reach::report_management(Report& report) const {
  Places places;
  for (const auto& [fate, by_port] : drops_) {
    for (const auto& [port, losses] : by_port) {
      if (losses.hosts.routes != 0) continue;  // the same fault, reported already
      if (possible_.contains({fate, port})) continue;
      add_stop(places, network_.fabric, port,
               fmt::format("{}; {}, for example {}", what_it_does(fate), lids_of(losses.management),
                           example_of(network_.fabric, losses.management)));
    }
  }
  if (places.empty()) return;
  report.add(rules::route_switch_unreachable, std::move(places),
             "some routes between a host and a switch are dropped; no route between hosts uses "
             "these entries");
}

// One stale table makes many loops, so they are one finding, which prints the worst.
void Reach::report_loops(Report& report) const {
  if (loops_.empty()) return;
  const Fabric& fabric = network_.fabric;
  const auto shown = [](const Losses& losses) -> const Loss& {
    return losses.hosts.routes != 0 ? losses.hosts : losses.management;
  };
  const auto loops = heaviest_first(loops_, [](const Losses& l) { return l.hosts.routes + 1; });
  Places places;
  std::uint64_t routes = 0;
  for (const auto* entry : loops) {
    const auto& [cycle, losses] = *entry;
    routes += losses.hosts.routes;
    std::string note =
        fmt::format("a loop of {} for {}, for example {}", text::counted(cycle.size(), "hop"),
                    lids_of(shown(losses)), example_of(fabric, shown(losses)));
    for (const PortRef port : cycle) add_cable(places, fabric, port, std::exchange(note, {}));
  }
  const auto& [worst, losses] = *loops.front();
  const bool may_catch_hosts = std::ranges::any_of(
      possible_, [](const auto& entry) { return entry.first.first == Fate::loop; });
  const std::string only_switches = may_catch_hosts
                                        ? "adaptive routing may send hosts' packets there"
                                        : "only routes to or from a switch enter the loop";
  Finding& finding = report.add(
      rules::route_loop, std::move(places),
      fmt::format("packets for {} circle {}{}; {}", lids_of(shown(losses)),
                  cycle_text(fabric, worst),
                  loops.size() == 1 ? "" : fmt::format(", the worst of {} loops", loops.size()),
                  routes != 0 ? text::counted(routes, "route") + " between hosts cannot arrive"
                              : only_switches));
  if (routes == 0) finding.severity = Severity::warning;
}

// The snapshot's own gaps are in the report already.
void Reach::report_unknown(Report& report) const {
  std::set<NodeId> explained;
  for (const Gap& gap : network_.snapshot.gaps) {
    const bool hides_table = gap.what == kForwardingTable || gap.what == "SwitchInfo";
    if (gap.port && hides_table) explained.insert(gap.port->node);
  }
  Places places;
  for (SwitchIndex at = 0; at < network_.switches.size(); ++at) {
    const Switch& here = network_.switches[at];
    if (first_unread_[at] == Lid{} || explained.contains(here.node)) continue;
    PortPlace place = place_of(network_.fabric, here.node);
    if (!here.table.entries().empty()) {
      place.note = fmt::format("its table stops before LID {}", first_unread_[at]);
    }
    places.emplace_back(std::move(place));
  }
  for (const auto& [port, lids] : unseen_) {
    if (!network_.snapshot.complete()) break;
    add_stop(places, network_.fabric, port,
             text::counted(lids, "LID") + " go to a neighbour that is not known");
  }
  if (places.empty()) return;
  report.complete = false;
  report
      .add(rules::scan_incomplete, std::move(places),
           "the forwarding tables of these switches are not fully known, so routes through them "
           "were not followed")
      .fix = "dump every switch's whole table, as dump_fts does, or audit the live fabric";
}

}  // namespace ibwarden::audit::routes
