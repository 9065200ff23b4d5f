#include "ibwarden/sweep/inquiry.hpp"

#include <algorithm>

#include "ibwarden/fabric/adaptive.hpp"
#include "ibwarden/mad/attributes.hpp"
#include "ibwarden/sweep/directed_routes.hpp"
#include "ibwarden/sweep/paths.hpp"
#include "readers.hpp"

namespace ibwarden::sweep {
namespace {

void find_directed_routes(Survey& survey) {
  if (!survey.snapshot.origin.local_port) return;
  const DirectedRoutes routes(survey.snapshot, survey.request.keys);
  for (const NodeId id : survey.fabric().ids()) {
    for (const PortRef port : survey.fabric().ports_of(id)) {
      if (routes.reaches(port)) survey.add_route(port, routes.route_to(port), std::nullopt);
    }
  }
}

bool can_ask(Survey& survey, PortRef port) {
  if (survey.has_route(port)) return true;
  survey.add_gap(survey.addressed(port), "the node", "no directed route leads to it");
  return false;
}

// The result's hops are not a single path, but the list of every hop whose tables must be read.
Route with_hops_of(const OtherWays& others, Route route) {
  for (const OtherWays::Hop& hop : others.hops) route.hops.push_back(hop.turn);
  return route;
}

}  // namespace

struct Inquiry::State {
  State(mad::Transport& transport, SweepRequest wanted)
      : request(std::move(wanted)), survey(transport, request) {}

  void run() { survey.scheduler.run(request.on_progress); }

  SweepRequest request;
  Survey survey;
};

Inquiry::Inquiry(mad::Transport& transport, SweepRequest request, Snapshot swept)
    : state_(std::make_unique<State>(transport, std::move(request))) {
  Survey& survey = state_->survey;
  Fabric fabric = std::exchange(swept.fabric, {});
  survey.snapshot = std::move(swept);
  for (const NodeId id : fabric.ids()) survey.add_node(std::move(fabric.node(id)));
  find_directed_routes(survey);
}

Inquiry::~Inquiry() = default;

const Snapshot& Inquiry::snapshot() const { return state_->survey.snapshot; }

Snapshot Inquiry::finish() && { return std::move(state_->survey.snapshot); }

std::optional<PortNumber> Inquiry::output(NodeId node, Lid lid) {
  Survey& survey = state_->survey;
  const PortRef port{node, kManagementPort};
  const auto& settings = survey.fabric().node(node).switch_settings;
  if (!settings || !can_ask(survey, port)) return std::nullopt;
  if (lid > settings->highest_forwarded_lid) return kNoRoute;
  std::optional<PortNumber> entry;
  survey.ask(
      port, kForwardingTable, mad::forwarding_block(number(lid) / mad::kForwardingBlockSize),
      [&](mad::Data data) { entry = PortNumber{data[number(lid) % mad::kForwardingBlockSize]}; });
  state_->run();
  return entry;
}

void Inquiry::read_lanes(std::vector<Turn> turns) {
  Survey& survey = state_->survey;
  if (!survey.snapshot.qos) survey.snapshot.qos.emplace();
  std::ranges::sort(turns);
  turns.erase(std::unique(turns.begin(), turns.end()), turns.end());
  for (auto first = turns.begin(); first != turns.end();) {
    const PortRef port = survey.addressed(first->output);
    const auto end = std::find_if(first, turns.end(),
                                  [&](Turn turn) { return survey.addressed(turn.output) != port; });
    if (can_ask(survey, port)) read_turn_lanes(survey, {first, end});
    first = end;
  }
  state_->run();
}

void Inquiry::read_arbitration(const std::vector<PortRef>& outputs) {
  Survey& survey = state_->survey;
  if (!survey.snapshot.qos) survey.snapshot.qos.emplace();
  for (const PortRef output : std::set(outputs.begin(), outputs.end())) {
    if (can_ask(survey, output)) read_arbitration_tables(survey, output);
  }
  state_->run();
}

void Inquiry::read_hops(const std::vector<Turn>& hops) {
  std::vector<PortRef> ports;
  ports.reserve(2 * hops.size());
  for (const Turn hop : hops) ports.push_back(hop.output);
  read_lanes(hops);
  read_arbitration(ports);
  for (const Turn hop : hops) ports.push_back(snapshot().fabric.port(hop.output).peer.value());
  read_counters(ports);
}

OtherWays Inquiry::read_ways(const Route& route, ServiceLevel sl) {
  OtherWays others = other_ways(snapshot(), route, level_bit(sl), [&](NodeId node, Lid lid) {
    return snapshot().forwarding ? KnownTable(snapshot(), node).output(lid) : output(node, lid);
  });
  const Route all = with_hops_of(others, route);
  read_hops(all.hops);
  read_partitions_on(all);
  return others;
}

void Inquiry::read_routes(const std::vector<PortRef>& these, const std::vector<PortRef>& those) {
  for (const PortRef that : those) {
    for (const PortRef one : these) {
      read_route(one, that);
      read_route(that, one);
    }
  }
}

void Inquiry::read_route(PortRef from, PortRef to) {
  Survey& survey = state_->survey;
  Snapshot& known = survey.snapshot;
  if (!known.forwarding) known.forwarding.emplace();
  const auto output_of = [&](NodeId node, Lid lid) {
    if (!known.forwarding->contains(node) && can_ask(survey, {node, kManagementPort})) {
      read_forwarding_table(survey, {node, kManagementPort});
      state_->run();
    }
    return KnownTable(known, node).output(lid);
  };
  Route route =
      follow(known, {from, known.fabric.lid(from)}, {to, known.fabric.lid(to)}, output_of);
  route = with_hops_of(other_ways(known, route, kEveryLevel, output_of), route);
  read_partitions_on(route);
  read_lanes(route.hops);
  read_arbitration(route.outputs());
}

void Inquiry::read_partitions_on(const Route& route) {
  std::set<PortRef> ports = {route.source.port, route.destination.port};
  for (const PortRef output : route.outputs()) {
    ports.insert({output, snapshot().fabric.port(output).peer.value()});
  }
  std::erase_if(ports, [&](PortRef port) {
    const bool is_known = snapshot().partitions && snapshot().partitions->contains(port);
    return is_known || !checks_partitions(snapshot(), port);
  });
  read_partitions({ports.begin(), ports.end()});
}

void Inquiry::read_partitions(const std::vector<PortRef>& ports) {
  Survey& survey = state_->survey;
  if (!survey.snapshot.partitions) survey.snapshot.partitions.emplace();
  for (const PortRef port : ports) {
    if (can_ask(survey, port)) read_partition_table(survey, port);
  }
  state_->run();
}

void Inquiry::read_counters(const std::vector<PortRef>& ports) {
  Survey& survey = state_->survey;
  if (!survey.snapshot.origin.local_port) return;
  if (!survey.snapshot.counters) survey.snapshot.counters.emplace();
  // Always include the local port: if nothing can be read by LID, only its reading records that
  // gap.
  std::set<PortRef> addressed = {*survey.snapshot.origin.local_port};
  for (const PortRef port : ports) addressed.insert(survey.addressed(port));
  for (const PortRef port : addressed) sweep::read_counters(survey, port);
  state_->run();
  drop_counters_of_shared_lids(survey);
}

void ask_if_possible(mad::Transport& transport, const SweepRequest& request,
                     std::vector<Turn> turns, const std::vector<PathQuery>& paths,
                     Snapshot& snapshot) {
  std::vector<Gap> gaps = snapshot.gaps;
  Inquiry inquiry(transport, request, std::move(snapshot));
  inquiry.read_lanes(std::move(turns));
  snapshot = std::move(inquiry).finish();
  ask_paths(transport, request.pacing, paths, snapshot);
  snapshot.gaps = std::move(gaps);
}

}  // namespace ibwarden::sweep
