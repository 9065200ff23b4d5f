#include "ibwarden/sweep/paths.hpp"

#include <algorithm>

#include "ibwarden/mad/administration.hpp"

namespace ibwarden::sweep {
namespace {

std::optional<std::string> why_no_administrator(const Snapshot& snapshot) {
  const auto local = snapshot.origin.local_port;
  if (!local || !snapshot.fabric.node(local->node).addressed_port(local->port).settings) {
    return "the local port was not read";
  }
  const Port& port = snapshot.fabric.node(local->node).addressed_port(local->port);
  if (port.lid == Lid{} || port.settings->sm_lid == Lid{}) return "no subnet manager has run";
  return std::nullopt;
}

}  // namespace

void ask_paths(mad::Transport& transport, const mad::Pacing& pacing,
               const std::vector<PathQuery>& queries, Snapshot& snapshot) {
  const auto add_gap = [&](std::string why) {
    const Gap gap{"the SA's answers", std::move(why)};
    if (std::ranges::count(snapshot.gaps, gap) == 0) snapshot.gaps.push_back(gap);
  };
  auto& answers = snapshot.paths.emplace();
  if (const auto why = why_no_administrator(snapshot)) return add_gap(*why);
  const Fabric& fabric = snapshot.fabric;
  const PortRef local = snapshot.origin.local_port.value();
  const PortSettings& settings =
      fabric.node(local.node).addressed_port(local.port).settings.value();
  // A port keeps a dead master's LID. It is still worth a try, but not a long wait.
  const bool no_master =
      snapshot.managers &&
      std::ranges::count(*snapshot.managers, ManagerState::master, &Manager::state) == 0;
  mad::Pacing patience = pacing;
  if (no_master) patience.retries = std::min(pacing.retries, 1U);
  const auto make = [&](std::size_t i) {
    const PathQuery& query = queries[i];
    return mad::path_record(fabric.lid(query.source), fabric.lid(query.destination), query)
        .by_lid(settings.sm_lid, settings.sm_sl);
  };
  const auto handle = [&](std::size_t i, const mad::Reply& reply) {
    if (reply) return answers.push_back({queries[i], mad::decode_path_sl(reply.data)});
    if (mad::is_no_record(reply)) return answers.push_back({queries[i], std::nullopt});
    add_gap(no_master ? "no subnet manager is master" : reply.failure());
  };
  mad::Scheduler scheduler(transport, patience);
  scheduler.submit(scheduler.add_queue(), {queries.size(), make, handle});
  scheduler.run();
  std::ranges::sort(answers, {}, &PathAnswer::query);
}

}  // namespace ibwarden::sweep
