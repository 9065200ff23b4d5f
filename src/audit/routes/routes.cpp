#include "ibwarden/audit/routes.hpp"

#include <algorithm>

#include "ibwarden/audit/route_rules.hpp"
#include "ibwarden/fabric/summary.hpp"
#include "ibwarden/text/strings.hpp"
#include "routes/adaptive_loops.hpp"
#include "routes/balance.hpp"
#include "routes/credit_loops.hpp"
#include "routes/lanes.hpp"
#include "routes/reach.hpp"

namespace ibwarden::audit {
namespace routes {
namespace {

void report_missing_tables(Report& report) {
  report.complete = false;
  report.not_checked.push_back({"routes", "the file has no forwarding tables"});
  report.add(rules::scan_incomplete, {}, "the routes were asked for, but there are no tables").fix =
      "add --routes-from with the output of dump_fts, or save a snapshot with 'ibwarden discover "
      "--routes'";
}

// OpenSM's subnet list gives no LMC, so a port's further LIDs may be unknown.
std::size_t count_ownerless_lids(const Network& network) {
  std::vector<bool> routed(kHighestUnicastLid + 1);
  for (const Switch& each : network.switches) {
    const auto entries = each.table.entries();
    for (std::size_t lid = 1; lid < std::min(entries.size(), routed.size()); ++lid) {
      if (entries[lid] != kNoRoute) routed[lid] = true;
    }
  }
  for (const Node& node : network.fabric.nodes()) {
    for (const Port& port : node.ports) {
      const std::size_t end =
          std::min<std::size_t>(number(port.lid) + (1U << port.lmc), routed.size());
      for (std::size_t lid = number(port.lid); lid < end; ++lid) routed[lid] = false;
    }
  }
  return static_cast<std::size_t>(std::count(routed.begin(), routed.end(), true));
}

void add_route_limits(const Network& network, Report& report) {
  const auto skip = [&](std::size_t count, std::string_view noun, std::string why) {
    if (count == 0) return;
    report.not_checked.push_back({"routes to " + text::counted(count, noun), std::move(why)});
  };
  skip(network.inactive.size(), "port", "the link is not active");
  skip(network.sharing_a_lid.size(), "port", "another port has the same LID");
  if (!network.snapshot.origin.was_swept()) {
    skip(count_ownerless_lids(network), "LID",
         "the forwarding tables have entries for them, but no port in the topology has these LIDs");
  }
  if (adaptive_levels(network.snapshot) != 0) return add_adaptive_limits(report);
  report.not_checked.push_back({"adaptive and multicast routes",
                                "only the unicast tables are followed, and a switch with adaptive "
                                "routing also uses other routes"});
}

// Follows every way that adaptive routing may take. There are none if no switch adapts.
PossibleTurns follow_other_ways(const Network& network, Reach* reach) {
  PossibleTurns turns(network);
  std::vector<bool> may_adapt = switches_that_may_adapt(network);
  if (may_adapt.empty()) return turns;
  Spread spread(network, std::move(may_adapt));
  spread.for_each(host_destinations(network), [&](Spread::Destinations group) {
    turns.add(*group.front(), spread);
    if (reach != nullptr) reach->add_possible(group, spread);
  });
  return turns;
}

void summarize_routes(const Network& network, const Reach& reach, std::uint64_t kept_apart,
                      std::size_t credit_loops, Report& report) {
  const std::uint64_t all = reach.delivered + reach.lost + reach.unknown;
  const auto lids = std::ranges::count(network.destinations, true, &Destination::is_host);
  std::string line = fmt::format("{} between {}", text::counted(all, "route"),
                                 text::counted(network.host_count, "host port"));
  if (std::cmp_greater(lids, network.host_count)) {
    line += " with " + text::counted(lids, "LID");
  }
  std::vector<std::string> parts;
  const std::string outcome = kept_apart == 0 && !reach.may_lose_more() ? " arrive" : " are routed";
  if (all != 0) {
    parts.push_back((reach.delivered == all ? "all" : text::with_commas(reach.delivered)) +
                    outcome);
  }
  if (reach.lost != 0) parts.push_back(text::with_commas(reach.lost) + " lost");
  if (reach.unknown != 0) parts.push_back(text::with_commas(reach.unknown) + " not followed");
  if (kept_apart != 0) parts.push_back(text::with_commas(kept_apart) + " closed by partitions");
  if (credit_loops != 0) parts.push_back(text::counted(credit_loops, "credit loop"));
  report.headlines.push_back(parts.empty() ? line : line + ": " + text::join(parts, ", "));
  report.summary.emplace_back("routes", text::Json::Object{{"host_ports", network.host_count},
                                                           {"total", all},
                                                           {"delivered", reach.delivered},
                                                           {"lost", reach.lost},
                                                           {"not_followed", reach.unknown},
                                                           {"closed_by_partitions", kept_apart},
                                                           {"credit_loops", credit_loops}});
}

}  // namespace
}  // namespace routes

void check_routes(const Snapshot& snapshot, Report& report) {
  if (!snapshot.forwarding) return routes::report_missing_tables(report);
  const routes::Network network(snapshot);
  routes::RouteTree tree(network);
  const routes::Tenancy tenancy(network);
  routes::Reach reach(network, tenancy);
  routes::Balance balance(network);
  routes::Turns turns(network);
  for (const routes::Destination& destination : network.destinations) {
    tree.grow(destination);
    reach.add(destination, tree);
    if (!destination.is_host) continue;
    balance.add(tree);
    turns.add(destination, tree);
  }
  const routes::PossibleTurns possible = routes::follow_other_ways(network, &reach);
  reach.report_to(report);
  routes::report_ports_without_lid(snapshot.fabric, network.without_lid, report);
  const std::size_t credit_loops = routes::report_credit_loops(network, turns, report);
  routes::report_possible_credit_loops(network, possible, turns, report);
  if (reach.unknown == 0) {
    balance.report_to(report, reach.lost == 0);
  } else {
    report.not_checked.push_back(
        {"the balance of routes, and further credit loops", "some routes could not be followed"});
  }
  routes::add_route_limits(network, report);
  tenancy.add_limits(report);
  routes::summarize_routes(network, reach, tenancy.kept_apart(), credit_loops, report);
}

LaneQuestions lane_questions(const Snapshot& snapshot) {
  const routes::Network network(snapshot);
  routes::RouteTree tree(network);
  routes::Turns turns(network);
  for (const routes::Destination& destination : network.destinations) {
    if (!destination.is_host) continue;
    tree.grow(destination);
    turns.add(destination, tree);
  }
  LaneQuestions questions =
      routes::questions_about(network, turns, routes::ChannelKnots(network, turns.dependencies()));
  const routes::PossibleTurns possible = routes::follow_other_ways(network, nullptr);
  const routes::ChannelKnots knots(network, possible.dependencies());
  std::ranges::copy(routes::turns_into(network, possible.dependencies(), knots),
                    std::back_inserter(questions.turns));
  return questions;
}

}  // namespace ibwarden::audit
