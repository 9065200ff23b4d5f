#include "ibwarden/sweep/paths.hpp"

#include <algorithm>

#include "ibwarden/mad/administration.hpp"
#include "ibwarden/sweep/connection.hpp"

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
               const std::vector<PathQuery>& queries, Snapshot& snapshot,
               const std::function<void(mad::Progress)>& on_progress) {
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
  std::size_t first = 0;
  const auto make = [&](std::size_t i) {
    const PathQuery& query = queries[first + i];
    return mad::path_record(fabric.lid(query.source), fabric.lid(query.destination), query)
        .by_lid(settings.sm_lid, settings.sm_sl);
  };
  const auto handle = [&](std::size_t i, const mad::Reply& reply) {
    const PathQuery& query = queries[first + i];
    if (reply) return answers.push_back(mad::decode_path_record(query, reply.data));
    if (mad::is_no_record(reply)) return answers.push_back({query});
    add_gap(no_master ? "no subnet manager is master" : reply.failure());
  };
  constexpr std::size_t kBurstsASecond = 50;
  constexpr std::size_t kBurst = kMostQueriesASecond / kBurstsASecond;
  mad::Scheduler scheduler(transport, patience);
  const auto queue = scheduler.add_queue();
  for (Instant next = transport.now(); first < queries.size(); first += kBurst) {
    Connection{transport}.rest_until(next);
    next = transport.now() + Duration(std::chrono::seconds(1)) / kBurstsASecond;
    const std::size_t answered = answers.size();
    scheduler.submit(queue, {std::min(kBurst, queries.size() - first), make, handle});
    scheduler.run();
    if (answers.size() == answered) break;
    if (on_progress) on_progress({answers.size(), queries.size()});
  }
  std::ranges::sort(answers, {}, &PathAnswer::query);
}

}  // namespace ibwarden::sweep
