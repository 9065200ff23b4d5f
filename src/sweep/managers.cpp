#include "ibwarden/sweep/managers.hpp"

#include <algorithm>

#include "ibwarden/fabric/addressed.hpp"
#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/fabric/master.hpp"
#include "ibwarden/mad/administration.hpp"
#include "ibwarden/mad/attributes.hpp"
#include "queries.hpp"

namespace ibwarden::sweep {

// OpenSM's activity count includes its replies, so it rises at the first poll. Another manager's
// count may rise only when it sweeps.
Liveness read_liveness(const Connection& connection, const Snapshot& snapshot, Duration patience) {
  constexpr std::chrono::milliseconds kBetweenLooks{500};
  Liveness liveness;
  if (!snapshot.origin.local_port || !snapshot.managers) return liveness;
  const DirectedRoutes routes(snapshot, connection.request.keys);
  const std::optional<Manager> master = sole_master(snapshot);
  mad::Scheduler scheduler(connection.transport, connection.request.pacing);

  const Port& local = snapshot.fabric.port(routes.local());
  if (master && local.settings && is_unicast(local.lid)) {
    scheduler.submit_probe(administrator_probe(local, snapshot.fabric.lid(master->port)),
                           [&](const mad::Reply& reply) {
                             liveness.administrator_answers = is_administrators_answer(reply);
                           });
  }
  const auto is_active = [&](const Manager& manager) {
    return liveness.active.contains(manager.port);
  };
  const auto is_awaited = [&](const Manager& manager) {
    return manager.state == ManagerState::master && !is_active(manager);
  };
  for (const Instant start = connection.now();;) {
    for (const Manager& manager : *snapshot.managers) {
      if (is_active(manager) || !routes.reaches(manager.port)) continue;
      scheduler.submit_probe(routes.to(manager.port, mad::sm_info()), [&](const mad::Reply& reply) {
        const auto now = reply ? mad::decode_sm_info(reply.data) : std::nullopt;
        if (now && now->activity != manager.activity) liveness.active.insert(manager.port);
      });
    }
    scheduler.run();
    liveness.watched = connection.now() - start;
    if (std::ranges::none_of(*snapshot.managers, is_awaited) || liveness.watched >= patience)
      return liveness;
    connection.rest_until(connection.now() + kBetweenLooks);
  }
}

ManagerPoll poll_managers(const Connection& connection, const Fabric& fabric,
                          const DirectedRoutes& routes, const std::vector<PortRef>& ports) {
  using LocalLink = ManagerPoll::LocalLink;
  mad::Pacing pacing = connection.request.pacing;
  pacing.retries = std::min(pacing.retries, 2U);
  mad::Scheduler scheduler(connection.transport, pacing);
  ManagerPoll poll;
  Port local;
  const auto read_local_port = [&] {
    poll.local_link = LocalLink::unanswered;
    scheduler.submit_probe(routes.to(routes.local(), mad::port_info(routes.local().port)),
                           [&](const mad::Reply& reply) {
                             if (!reply) return;
                             local = decoded_port(fabric, routes.local(), reply.data);
                             poll.local_link = local.settings ? LocalLink::up : LocalLink::down;
                           });
    scheduler.run();
  };
  read_local_port();
  if (poll.local_link != LocalLink::up) return poll;

  for (const PortRef port : ports) {
    scheduler.submit_probe(routes.to(port, mad::sm_info()), [&poll, port](const mad::Reply& reply) {
      auto manager = reply ? mad::decode_sm_info(reply.data) : std::nullopt;
      if (!manager) return;
      manager->port = port;
      poll.managers.push_back(*manager);
    });
  }
  poll.sm_lid = local.settings.value().sm_lid;
  const bool can_send = local.state == PortState::active || routes.local().port == kManagementPort;
  if (can_send && is_unicast(local.lid) && knows_a_master(local)) {
    scheduler.submit_probe(administrator_probe(local, poll.sm_lid), [&](const mad::Reply& reply) {
      poll.administrator_answers = is_administrators_answer(reply);
    });
  }
  scheduler.run();
  // The SA may seem silent only because the local port went down meanwhile.
  if (poll.administrator_answers != true) read_local_port();
  return poll;
}

std::optional<bool> ask_whether_qos_is_on(const Connection& connection, Snapshot& snapshot) {
  const Port& local = snapshot.fabric.port(addressed_local_port(snapshot));
  std::optional<bool> is_on;
  std::string failure = "no subnet manager has set up the local port";
  if (knows_a_master(local)) {
    mad::Scheduler scheduler(connection.transport, connection.request.pacing);
    const auto make = [&](std::size_t) {
      return to_administrator(local, mad::administrator_capabilities());
    };
    const auto handle = [&](std::size_t, const mad::Reply& reply) {
      if (reply) {
        is_on = mad::decode_supports_qos(reply.data);
      } else {
        failure = reply.failure();
      }
    };
    scheduler.submit(scheduler.add_queue(), {1, make, handle});
    scheduler.run();
  }
  if (!is_on.has_value()) snapshot.gaps.push_back({"whether the master runs with QoS on", failure});
  return is_on;
}

void note_whether_qos_is_on(const Connection& connection, Snapshot& snapshot) {
  const bool administrator_answers = snapshot.paths && !snapshot.paths->empty();
  if (!administrator_answers || !sole_master(snapshot)) return;
  const std::size_t gaps = snapshot.gaps.size();
  const std::optional<bool> is_on = ask_whether_qos_is_on(connection, snapshot);
  snapshot.gaps.resize(gaps);
  for (Manager& manager : snapshot.managers.value()) {
    if (manager.state == ManagerState::master) manager.runs_qos = is_on;
  }
}

}  // namespace ibwarden::sweep
