#include <algorithm>

#include "ibwarden/audit/managers.hpp"
#include "ibwarden/fabric/lids.hpp"
#include "ibwarden/mad/attributes.hpp"
#include "ibwarden/sm/status.hpp"
#include "reach.hpp"

namespace ibwarden::sm {

// OpenSM counts its own replies, so its count moves at the first look. Another manager's may move
// only when it sweeps.
Vitals read_vitals(const Connection& connection, const Snapshot& snapshot, Duration patience) {
  constexpr std::chrono::milliseconds kBetweenLooks{500};
  Vitals vitals;
  if (!snapshot.origin.local_port || !snapshot.managers) return vitals;
  const Reach reach(snapshot, connection.request.keys);
  const std::vector<Manager> masters = audit::managers_in(snapshot, ManagerState::master);
  mad::Scheduler scheduler(connection.transport, connection.request.pacing);

  const Port& local = snapshot.fabric.port(reach.local());
  if (masters.size() == 1 && local.settings && is_unicast(local.lid)) {
    scheduler.submit_probe(administrator_probe(local, snapshot.fabric.lid(masters.front().port)),
                           [&](const mad::Reply& reply) {
                             vitals.administrator_answers = is_administrators_answer(reply);
                           });
  }
  const auto is_active = [&](const Manager& manager) {
    return vitals.active.contains(manager.port);
  };
  for (const Instant start = connection.now();;) {
    for (const Manager& manager : *snapshot.managers) {
      if (is_active(manager) || !reach.reaches(manager.port)) continue;
      scheduler.submit_probe(reach.to(manager.port, mad::sm_info()), [&](const mad::Reply& reply) {
        const auto now = reply ? mad::decode_sm_info(reply.data) : std::nullopt;
        if (now && now->activity != manager.activity) vitals.active.insert(manager.port);
      });
    }
    scheduler.run();
    vitals.watched = connection.now() - start;
    if (std::ranges::all_of(masters, is_active) || vitals.watched >= patience) return vitals;
    connection.rest_until(connection.now() + kBetweenLooks);
  }
}

}  // namespace ibwarden::sm
