#include "ibwarden/sweep/sweep.hpp"

#include "explorer.hpp"
#include "ibwarden/fabric/order.hpp"
#include "readers.hpp"

namespace ibwarden::sweep {
namespace {

// The sweep is repeated if a link dropped during it, or if two switches share a GUID. Three passes
// allow for both.
constexpr int kMostPasses = 3;

using DroppedLinks = std::set<std::pair<Guid, PortNumber>>;

void read_what_was_asked(Survey& survey, PortRef port) {
  if (survey.request.managers) read_manager(survey, port);
  if (survey.request.counters) read_counters(survey, port);
  if (survey.request.qos != QosDepth::none) read_qos_tables(survey, port);
  if (survey.request.forwarding) read_forwarding_table(survey, port);
}

void make_room_for_what_was_asked(Survey& survey) {
  if (survey.request.managers) survey.snapshot.managers.emplace();
  if (survey.request.counters) survey.snapshot.counters.emplace();
  if (survey.request.qos != QosDepth::none) survey.snapshot.qos.emplace();
  if (survey.request.forwarding) survey.snapshot.forwarding.emplace();
}

// Silence may be a dead node, or a link on the way to it that has dropped since it was crossed.
void look_for_dropped_links(Survey& survey, DroppedLinks& dropped) {
  std::set<PortRef> suspects;
  for (const PortRef port : survey.silent_ports) {
    for (const PortRef hop : survey.hops_to(port)) suspects.insert(hop);
    if (port.port != kManagementPort && survey.fabric().port(port).settings) suspects.insert(port);
  }
  for (const PortRef port : suspects) {
    const Guid node = survey.fabric().node(port.node).guid;
    survey.ask(port, {1, [port](std::size_t) { return mad::port_info(port.port); },
                      [&dropped, node, port](std::size_t, const mad::Reply& reply) {
                        if (reply && mad::decode_port_state(reply.data) == PortState::down) {
                          dropped.emplace(node, port.port);
                        }
                      }});
  }
  survey.scheduler.run();
}

void name_dropped_links(Survey& survey, const DroppedLinks& dropped) {
  for (const auto& [guid, port] : dropped) {
    const auto node = survey.fabric().find(guid);
    const bool found = node && survey.fabric().node(*node).has_port(port);
    survey.add_gap(found ? std::optional(PortRef{*node, port}) : std::nullopt,
                   found ? "the link" : fmt::format("the link at port {} of {}", port, guid),
                   "it went down during the scan");
  }
}

void finish_counters(Survey& survey, std::chrono::system_clock::time_point started) {
  const auto halfway = started + (std::chrono::system_clock::now() - started) / 2;
  survey.snapshot.origin.counters_at_ms =
      std::chrono::floor<std::chrono::milliseconds>(halfway.time_since_epoch()).count();
  drop_counters_of_shared_lids(survey);
  read_optional_attributes(survey);
}

}  // namespace

Snapshot sweep(mad::Transport& transport, const SweepRequest& request) {
  std::set<Guid> doubted;
  DroppedLinks dropped;
  for (int pass = 1;; ++pass) {
    const std::size_t surprises = doubted.size() + dropped.size();
    const auto started = std::chrono::system_clock::now();
    Survey survey(transport, request);
    make_room_for_what_was_asked(survey);
    Explorer explorer(survey, doubted, [&](PortRef port) { read_what_was_asked(survey, port); });
    explorer.start(transport.local_port().guid);
    survey.scheduler.run(request.on_progress);
    explorer.finish();
    if (request.partitions) read_partition_tables(survey);
    doubted = explorer.doubted();
    look_for_dropped_links(survey, dropped);
    if (pass < kMostPasses && doubted.size() + dropped.size() != surprises) continue;

    name_dropped_links(survey, dropped);
    if (request.counters) finish_counters(survey, started);
    read_adaptive_routing(survey);
    return in_order(std::move(survey.snapshot));
  }
}

}  // namespace ibwarden::sweep
